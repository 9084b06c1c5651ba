// Parks some requests at once with the typed client, as hooks do when their time is up, and prints their answers.
const { setTimeout: sleep } = require("node:timers/promises");

const [clientFile, requests] = process.argv.slice(2);

import(clientFile).then(async ({ SaysoClient }) => {
  const client = new SaysoClient();
  const park = (request) =>
    client.wait(request, { timeoutMs: 0, park: {} }).catch(async (error) => {
      console.error(error.message);
      await sleep(1000);
      return park(request);
    });
  console.log(JSON.stringify(await Promise.all(JSON.parse(requests).map(park))));
});

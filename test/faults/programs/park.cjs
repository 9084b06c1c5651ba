// Posts some requests at once with the typed client, parks each as a hook does when its time is up, and prints the answers.
const { setTimeout: sleep } = require("node:timers/promises");

async function parkAll(clientFile, requests) {
  const { SaysoClient } = await import(clientFile);
  const client = new SaysoClient();
  const park = (request) =>
    client.wait(request, { timeoutMs: 0, park: {} }).catch(async (error) => {
      console.error(error.message);
      await sleep(1000);
      return park(request);
    });
  // Parking through a hub starts a process for each, which is too slow to make a burst. A callId keeps its answer.
  if (requests.length > 1) await Promise.allSettled(requests.map((request) => client.ask(request)));
  const answers = [];
  for (const request of requests) answers.push(await park(request));
  console.log(JSON.stringify(answers));
}

void parkAll(process.argv[2], JSON.parse(process.argv[3]));

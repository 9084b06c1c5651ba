// Posts some requests at once with the typed client, parks each as a hook does when its time is up, and prints the answers.
const { setTimeout: sleep } = require("node:timers/promises");

async function parkAll(clientFile, requests) {
  const { SaysoClient } = await import(clientFile);
  const client = new SaysoClient();
  const post = (request, options) =>
    client.wait(request, { timeoutMs: 0, ...options }).catch(async (error) => {
      console.error(error.message);
      await sleep(1000);
      return post(request, options);
    });
  // Parking through a hub starts a process for each, which is too slow to make a burst. A callId keeps its answer.
  if (requests.length > 1) await Promise.all(requests.map((request) => post(request)));
  const answers = [];
  for (const request of requests) answers.push(await post(request, { park: {} }));
  console.log(JSON.stringify(answers));
}

void parkAll(process.argv[2], JSON.parse(process.argv[3]));

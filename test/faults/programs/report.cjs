// Reports a session's turn, from its start to its end, with the typed client.
const { setTimeout: sleep } = require("node:timers/promises");

async function reportTurn(clientFile, session) {
  const { SaysoClient } = await import(clientFile);
  const client = new SaysoClient();
  const report = (event) =>
    client.reportSession({ ...session, event }).catch(() => sleep(500).then(() => report(event)));
  await client.expectReplies(session);
  await report("started");
  await report("finished");
}

void reportTurn(process.argv[2], JSON.parse(process.argv[3]));

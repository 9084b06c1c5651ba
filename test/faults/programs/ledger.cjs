// Prints what the ledger still has to do and which copies of cards it knows, which no API tells.
const { DatabaseSync } = require("@photostructure/sqlite");

const ledger = new DatabaseSync(process.argv[2], { readOnly: true, timeout: 5000 });
const rows = (sql) => ledger.prepare(sql).all();
ledger.exec("begin");
console.log(
  JSON.stringify({
    integrity: rows("pragma integrity_check")[0].integrity_check,
    unfinished: [
      ...rows("select 'request' as what, id from requests where status = 'pending'"),
      ...rows("select 'card' as what, request_id, channel, target, attempts from cards where due = 1"),
      ...rows("select 'continuation' as what, request_id, state, process from continuations where state != 'done'"),
    ],
    copies: rows("select channel || ' ' || chat || ' ' || message_id as copy from cards").map(({ copy }) => copy),
  }),
);

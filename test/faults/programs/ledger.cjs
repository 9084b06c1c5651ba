// Prints the rows of some queries of a SQLite ledger, all as of one moment. It fails if the ledger is damaged.
const { DatabaseSync } = require("@photostructure/sqlite");

const [file, queries] = process.argv.slice(2);
const ledger = new DatabaseSync(file, { readOnly: true, timeout: 5000 });
const rows = (sql) => ledger.prepare(sql).all();
ledger.exec("begin");
const integrity = rows("pragma integrity_check")[0].integrity_check;
if (integrity !== "ok") throw new Error(`it is damaged: ${integrity}`);
const results = Object.entries(JSON.parse(queries)).map(([name, sql]) => [name, rows(sql)]);
console.log(JSON.stringify(Object.fromEntries(results)));

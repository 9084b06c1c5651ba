import { phrase } from "../../model/phrase.js";
import { operandsOf } from "../rating/call-words.js";
import type { RatedCall, Table } from "../rating/program.js";
import { atLeast, type Reading } from "../rating/reading.js";
import { readPrompt } from "./interpreters.js";

const LOSES_DATA = /\b(drop|truncate|delete|dropDatabase|deleteMany|deleteOne|flushall|flushdb)\b/i;
/** The commands of sqlite3 and duckdb that run programs or reach other files. */
const REACHES_OUT =
  /(^|\n)[ \t]*\.(sh|sy|lo|once|ou|ex|rea|res|sa|ba|cl|op|cd|im)|\b(attach|writefile|readfile|load_extension|install|copy|vacuum)\b/i;
const CONNECTS = { targets: "-h|--host@ PGHOST@ PGSERVICE MYSQL_HOST@", connects: true };
const CLIENT = { ...CONNECTS, options: "-h|--host= -c|--command=~ -e|--execute|--eval=~", finish: rateStatements };

function rateStatements({ args, rating }: RatedCall): Reading {
  const loses = args.some((arg) => LOSES_DATA.test(arg.text));
  return loses ? { rating: { ...rating, impact: "destroy", does: phrase`deletes data from a database` } } : {};
}

/** A database in a file is part of the project. Statements that come from standard input are not seen. */
function rateFileDatabase(call: RatedCall): Reading {
  const [file, ...statements] = operandsOf(call.words);
  const isSeen = statements.length > 0 && statements.every((arg) => !arg.unknown && !REACHES_OUT.test(arg.text));
  const isPlain = call.words.options.every(({ listed }) => listed);
  const rating = isSeen && isPlain && file ? { ...call.rating, paths: [file] } : atLeast("outward", call.rating);
  return { rating, ...rateStatements({ ...call, rating }) };
}

export const DATABASES: Table = {
  "sqlite3 duckdb": {
    kind: "custom",
    read: readPrompt,
    options: "--header --column --json --csv --line --table --box --readonly",
    oneDash: true,
    rates: "work runs statements on the database {1}",
    finish: rateFileDatabase,
  },
  "psql mysql mariadb mongo mongosh": {
    ...CLIENT,
    kind: "custom",
    read: readPrompt,
    rates: "outward runs statements on a database",
  },
  "redis-cli valkey-cli": {
    ...CLIENT,
    rates: `
      del|DEL|unlink|UNLINK => destroy deletes {} from Redis
      ping|PING|info|INFO|dbsize|DBSIZE => look checks Redis
      outward runs a command on Redis`,
    closed: true,
    options: "-h= -p= -n= -u=",
  },
  pg_isready: {
    ...CONNECTS,
    options: "-h|--host= -d|--dbname=",
    // A database's name can be a list of settings, which picks the host.
    noLookWith: /=/,
    rates: "look checks a database server",
  },
  "pg_dump pg_dumpall mysqldump mongodump": { ...CLIENT, rates: "outward copies a database's data" },
  "createdb createuser pg_restore mongorestore": {
    ...CONNECTS,
    options: "-h|--host=",
    rates: `
      -c|--clean|--drop => destroy replaces a database's data
      outward changes a database server`,
  },
  "dropdb dropuser": { ...CLIENT, rates: "destroy deletes {} from the database server" },
  prisma: {
    connects: true,
    rates: `
      migrate reset, db push --force-reset|--accept-data-loss => destroy deletes the data in the database
      migrate deploy|resolve, db push|execute => outward changes the database
      migrate dev|status|diff, db pull|seed => work migrates or reads the development database
      generate|format|validate|version|init|studio => work generates or checks the project's database code`,
  },
  "drizzle-kit knex sequelize typeorm alembic flyway liquibase dbmate goose diesel sqlx": {
    connects: true,
    rates: `
      ... down|downgrade|clean|*rollback*|*undo*|*revert*|redo => destroy undoes migrations, with their data
      task runs a database task[ ({})]`,
  },
  supabase: `
    status => outward prints the project's keys
    start|gen, migration new|list => work runs the project's local services`,
};

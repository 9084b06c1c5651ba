// The advisory locks. They belong to one database, and the first number spells "says" in ASCII.
const SAYSO = 0x73617973;

/** Its holder is the active daemon, for as long as its session lasts. */
export const DAEMON_LOCK = `${SAYSO}, 1`;

/** The same lock, as a condition on pg_locks. */
export const HOLDS_DAEMON_LOCK = `locktype = 'advisory' and granted and (classid, objid, objsubid) = (${DAEMON_LOCK}, 2)`;

/** As SQLite's `begin immediate`: writers take turns, so what a transaction has read stays true until it ends. */
export const BEGIN = `begin; select pg_advisory_xact_lock(${SAYSO}, 2)`;

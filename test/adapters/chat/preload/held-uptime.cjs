// The clock that never goes back stands at the milliseconds in a file, which a test can change while the process runs.
const { readFileSync } = require("node:fs");

performance.now = () => Number(readFileSync(process.env.UPTIME_FILE, "utf8"));

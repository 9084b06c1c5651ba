// Shifts the time of day by the milliseconds in a file, which a test can change while the process runs.
const { readFileSync } = require("node:fs");

const realNow = Date.now;
Date.now = () => realNow() + Number(readFileSync(process.env.CLOCK_OFFSET_FILE, "utf8"));

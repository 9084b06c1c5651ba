// While a file exists, the time of day runs at a twentieth of its speed. It does not stand still, so that retries come.
const { statSync } = require("node:fs");

const realNow = Date.now;
Date.now = () => {
  const since = statSync(process.env.CLOCK_SLOWED_FILE, { throwIfNoEntry: false })?.mtimeMs;
  return since === undefined ? realNow() : Math.floor(since + (realNow() - since) / 20);
};

// Puts the monotonic clock ahead by a second for each byte in a file, which a test can add to while the process runs.
const { statSync } = require("node:fs");

const realNow = performance.now.bind(performance);
const skippedSeconds = () => statSync(process.env.CLOCK_SKIPPED_FILE, { throwIfNoEntry: false })?.size ?? 0;
performance.now = () => realNow() + skippedSeconds() * 1000;

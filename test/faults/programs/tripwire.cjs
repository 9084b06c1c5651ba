// Preloaded into every sayso process of a fault run. A write of the policy takes about a millisecond, which a
// signal from outside would seldom hit, so the process signals itself at the moment that the run has asked for.
const fs = require("node:fs");
const { Socket } = require("node:net");
const { join } = require("node:path");

const { FAULT_TRAPS, FAULT_RUN_PID, FAULT_DOOM_MS, FAULT_POLICY_MARK } = process.env;
const isTemporary = (path) => /exec-approvals\.json\.\d+$/.test(String(path));

function reach(moment) {
  for (const signal of ["SIGSTOP", "SIGKILL"]) {
    const trap = join(FAULT_TRAPS, `${process.pid}-${moment}-${signal}`);
    if (!fs.existsSync(trap)) continue;
    try {
      fs.renameSync(trap, `${trap}.sprung`);
    } catch {
      // The run has just taken the trap away.
      continue;
    }
    process.kill(process.pid, signal);
  }
}

const { open, rename } = fs;
fs.open = (path, ...rest) => {
  if (isTemporary(path)) reach("read");
  open(path, ...rest);
};
fs.rename = (from, to, done) => {
  if (!isTemporary(from)) return rename(from, to, done);
  reach("written");
  rename(from, to, (error) => {
    if (!error) reach("committed");
    done(error);
  });
};

// To PostgreSQL, the policy's text goes in a Bind message, which starts with a B.
const { write } = Socket.prototype;
Socket.prototype.write = function (chunk, ...rest) {
  if (Buffer.isBuffer(chunk) && chunk[0] === 0x42 && chunk.includes(FAULT_POLICY_MARK)) {
    reach("read");
    reach("written");
    setImmediate(reach, "committed");
  }
  return write.call(this, chunk, ...rest);
};

if (FAULT_DOOM_MS && process.argv.includes("run-detached")) {
  setTimeout(() => process.kill(process.pid, "SIGKILL"), Number(FAULT_DOOM_MS)).unref();
}

// A background process is nobody's child, and would wait a week for its daemon.
setInterval(() => {
  try {
    process.kill(Number(FAULT_RUN_PID), 0);
    fs.accessSync(FAULT_TRAPS);
  } catch {
    process.exit(1);
  }
}, 1000).unref();

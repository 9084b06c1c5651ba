// Runs inside Claude Code. It asks sayso's courier for orders: a person's reply to submit, or a turn to end.
// `sayso install claude-code` writes it, with SOCKETS in a line before this one.
const RETRY_MS = 1000;

let turnId;

async function obey($, order) {
  if (order.submit !== undefined) {
    const result = await $.prompt.submit({ text: order.submit, asUser: true });
    if (result?.drop !== undefined) throw new Error(String(result.drop));
    return true;
  }
  if (turnId === undefined) return false;
  await $.turn.abort({ turnId });
  return true;
}

/** One call, which the courier holds until it has an order. The next call says how that went. */
async function listen($, socketPath, outcome) {
  try {
    const session = await $.session.id();
    const body = JSON.stringify({ session, outcome });
    const response = await $.http.fetch("http://sayso/orders", { method: "POST", body, socketPath });
    if (!response.ok) throw new Error(response.text);
    const order = JSON.parse(response.text);
    if (order.submit === undefined && !order.interrupt) return $.clock.after(0, () => listen($, socketPath));
    // After `/clear`, the order is for a session that this terminal no longer shows.
    if ((await $.session.id()) !== session) return $.clock.after(0, () => listen($, socketPath, { session }));
    const result = await obey($, order).then(
      (done) => ({ done }),
      (error) => ({ error: String(error?.message ?? error) }),
    );
    $.clock.after(0, () => listen($, socketPath, { session, ...result }));
  } catch {
    $.clock.after(RETRY_MS, () => listen($, socketPath));
  }
}

export function register(on) {
  on("session.start", async ($, event, next) => {
    // A call that is held would keep a headless run from exiting.
    if (event.isInteractive) for (const socketPath of SOCKETS) $.clock.after(0, () => listen($, socketPath));
    return next(event);
  });
  on("turn.start", async (_$, event, next) => {
    turnId = event.turnId;
    return next(event);
  });
  on("turn.complete", async (_$, event, next) => {
    if (event.turnId === turnId) turnId = undefined;
    return next(event);
  });
}

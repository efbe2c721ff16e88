// Loaded into OpenCode for one run. It adds to OpenCode's output what that leaves out; `transcript.py` reads it.
import { ChildProcess } from "node:child_process";

const STOP_WITHIN_MS = 3000;

const print = (line) => process.stdout.write(JSON.stringify(line) + "\n");
const exit = () => process.stdout.write("", () => process.exit(143));

export const Headcount = async () => {
  // The first session to ask the model. Any other is a subagent's.
  let ownSession;
  const printed = new Set();
  // The model calls whose usage is still to come.
  const open = new Set();
  let refusal = {};
  let isStopping = false;

  // A retry's event has neither the status nor the provider's own words.
  const plainFetch = globalThis.fetch;
  globalThis.fetch = Object.assign(async (...request) => {
    const response = await plainFetch(...request);
    if (response.status === 429 || response.status >= 500) {
      refusal = {
        status: response.status,
        body: await response
          .clone()
          .text()
          .catch(() => ""),
      };
    }
    return response;
  }, plainFetch);

  // A call's usage is told only when its tools have ended. They are being stopped too, so it is worth a short wait.
  process.on("SIGTERM", () => {
    isStopping = true;
    if (open.size) setTimeout(exit, STOP_WITHIN_MS);
    else exit();
  });
  // Its shell tool misses the end of a command that a signal has killed, and waits on.
  const { emit } = ChildProcess.prototype;
  ChildProcess.prototype.emit = function (name, ...details) {
    const wasStopped = (name === "exit" || name === "close") && details[1] === "SIGTERM";
    return emit.call(this, name, ...(wasStopped ? [143, null] : details));
  };
  const beginNothingNew = async () => {
    if (isStopping) throw new Error("The run is being stopped.");
  };

  const printOnce = (id, line) => printed.has(id) || (printed.add(id) && print(line));
  const onPart = (part) => {
    const { sessionID } = part;
    if (part.type === "step-start") open.add(part.messageID);
    if (part.type === "step-finish") {
      open.delete(part.messageID);
      print({ type: "step_finish", part });
      if (isStopping && !open.size) exit();
    }
    if (sessionID !== ownSession) return;
    // OpenCode prints text too, but later, which would put it after the start of the tool that follows it.
    if (part.type === "text" && part.time?.end) printOnce(part.id, { type: "text", sessionID, part });
    if (part.state?.status === "running") printOnce(part.id, { type: "tool_use", sessionID, part });
  };

  return {
    "chat.params": beginNothingNew,
    "tool.execute.before": beginNothingNew,
    event: async ({ event: { type, properties } }) => {
      const { info, part, status } = properties;
      if (type === "message.part.updated") onPart(part);
      if (type === "message.updated" && info.role === "assistant") {
        const { id, sessionID, providerID: provider, modelID: model } = info;
        ownSession ??= sessionID;
        printOnce(id, { type: "call", sessionID, id, provider, model });
      }
      // Of an error that comes before any call, OpenCode prints only that there was one.
      if (type === "session.error" && !ownSession) print({ type: "error", error: properties.error });
      if (type === "session.status" && status.type === "retry") {
        const wait = Math.max(status.next - Date.now(), 0) / 1000;
        print({ type: "retry", attempt: status.attempt, message: status.message, wait, ...refusal });
        refusal = {};
      }
    },
  };
};

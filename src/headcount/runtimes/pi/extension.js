// Loaded into Pi for one run. It adds to Pi's output what that leaves out; `transcript.py` reads it.
import { getApiProvider, registerApiProvider } from "@mariozechner/pi-ai";

// Pi points `process.stdout.write` at stderr, to keep its output clean.
const print = (line) => Object.getPrototypeOf(process.stdout).write.call(process.stdout, JSON.stringify(line) + "\n");

export default function (pi) {
  let isAsking = false;
  pi.on("before_provider_request", () => void (isAsking = true));
  pi.on("tool_call", () => void (isAsking = false));

  const [gatewayProvider, baseUrl, keyVariable] = JSON.parse(process.env.HEADCOUNT_GATEWAY ?? "[]");
  if (gatewayProvider) pi.registerProvider(gatewayProvider, { baseUrl });

  pi.on("before_agent_start", (_, { model, modelRegistry }) => {
    // A stored login would win over the variable.
    if (gatewayProvider) modelRegistry.authStorage.setRuntimeApiKey(gatewayProvider, process.env[keyVariable]);
    if (model) print({ type: "login", provider: model.provider, oauth: modelRegistry.isUsingOAuth(model) });
  });

  // A provider's library sits out a Retry-After of any length without a word.
  const plainFetch = globalThis.fetch;
  globalThis.fetch = async (...request) => {
    const response = await plainFetch(...request);
    if (isAsking && response.status === 429) {
      const body = await response
        .clone()
        .text()
        .catch(() => "");
      print({ type: "limited", body, wait: Number(response.headers.get("retry-after")) || 0 });
    }
    return response;
  };

  let hasShutDown = false;
  pi.on("session_shutdown", () => void (hasShutDown = true));

  // The calls that summarise a long session are in no event. They are the ones without tools.
  const watched = new Set();
  pi.on("session_before_compact", (_, { model }) => {
    // Pi may have stopped printing by now, and silence would be taken for the end.
    print({ type: "compaction_start" });
    const provider = getApiProvider(model?.api);
    if (!provider || watched.has(provider.api)) return;
    watched.add(provider.api);
    const streamSimple = (model, context, options) => {
      // Once it has stopped printing, it would go back to work unheard and uncharged. The next run does that instead.
      if (hasShutDown && context.tools) process.exit(0);
      const stream = provider.streamSimple(model, context, options);
      if (!context.tools) stream.result().then((message) => print({ type: "side_call", message }));
      return stream;
    };
    registerApiProvider({ ...provider, streamSimple });
  });
}

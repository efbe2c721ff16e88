// Pi has no MCP, so this offers it the tools of Headcount's server, which keeps no session, as its own.
const server = JSON.parse(process.env.HEADCOUNT_MCP);
// Taken now, before the other extension wraps it to watch the model's replies.
const send = globalThis.fetch;

async function ask(method, params, signal) {
  const response = await send(server.url, {
    method: "POST",
    headers: {
      authorization: `Bearer ${process.env[server.token_variable]}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    signal,
  });
  const { result, error } = await response.json();
  if (!result) throw new Error(error?.message ?? error ?? `Headcount answered ${response.status}.`);
  return result;
}

export default async function (pi) {
  // Without the tools, the agent can still call the API.
  const { tools } = await ask("tools/list", {}, AbortSignal.timeout(30_000)).catch(() => ({ tools: [] }));
  for (const { name, description, inputSchema } of tools) {
    pi.registerTool({
      name: `mcp__${server.name}__${name}`,
      label: name,
      description,
      parameters: inputSchema,
      async execute(_, input, signal) {
        const { content, isError } = await ask("tools/call", { name, arguments: input }, signal);
        if (isError) throw new Error(content.map((part) => part.text).join("\n"));
        return { content, details: {} };
      },
    });
  }
}

import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Badge, type Tone } from "@/design/Marks";
import { Fact, Facts, Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { usePaths } from "@/lib/paths";
import { words } from "@/lib/words";
import { useCall, useCalls, type Call, type CallFilter } from "./queries";
import { Verbatim } from "./Verbatim";

const PAGE = 25;

const TONES: Record<Call["status"], Tone> = {
  awaiting_approval: "accent",
  queued: "muted",
  running: "accent",
  succeeded: "good",
  failed: "bad",
  unknown: "warn",
  denied: "bad",
  rejected: "bad",
  expired: "muted",
  cancelled: "muted",
};

function Status({ call: { status } }: { call: Call }) {
  return <Badge tone={TONES[status]}>{status === "unknown" ? "Outcome unknown" : words(status)}</Badge>;
}

export function Calls({ filter }: { filter: CallFilter }) {
  const [offset, setOffset] = useState(0);
  const [opened, setOpened] = useState<Call>();
  // One more than is shown, to know whether there are older ones.
  const calls = useCalls({ ...filter, limit: PAGE + 1, offset });
  const paging = (
    <span className="flex gap-2">
      {offset > 0 && <Button onClick={() => setOffset(offset - PAGE)}>Newer</Button>}
      {calls.data && calls.data.length > PAGE && <Button onClick={() => setOffset(offset + PAGE)}>Older</Button>}
    </span>
  );
  return (
    <Section title="Calls" aside={paging}>
      <Loaded query={calls}>
        {(all) =>
          all.length ? (
            <ul className="card divide-y">
              {all.slice(0, PAGE).map((call) => (
                <li key={call.id}>
                  <button
                    type="button"
                    className="row w-full py-2 text-left hover:bg-hover"
                    onClick={() => setOpened(call)}
                  >
                    <span className="min-w-0 flex-1">
                      <span className="block truncate font-mono">{call.name}</span>
                      <span className="block truncate text-xs text-muted">
                        {call.agentName}
                        {call.issueIdentifier && ` on ${call.issueIdentifier}`}
                      </span>
                    </span>
                    <Status call={call} />
                    <Ago time={call.createdAt} />
                  </button>
                </li>
              ))}
            </ul>
          ) : (
            <p className="text-muted">There have been no calls.</p>
          )
        }
      </Loaded>
      {opened && (
        <Dialog title={opened.name} wide onClose={() => setOpened(undefined)}>
          <CallDetails id={opened.id} />
        </Dialog>
      )}
    </Section>
  );
}

function CallDetails({ id }: { id: string }) {
  const paths = usePaths();
  const query = useCall(id);
  return (
    <Loaded query={query}>
      {(call) => (
        <div className="space-y-3">
          <Facts>
            <Fact label="Status">
              <Status call={call} />
              {call.approvalId && (
                <Link to={paths.approval(call.approvalId)} className="link ml-2">
                  See the request
                </Link>
              )}
            </Fact>
            <Fact label="Made by">
              <Link to={paths.run(call.runId)} className="link">
                A run of {call.agentName}
              </Link>
              {call.issueIdentifier && `on ${call.issueIdentifier}`}
            </Fact>
          </Facts>
          {call.error && <p className="wrap-anywhere text-bad">{call.error}</p>}
          <Verbatim label="Arguments" text={JSON.stringify(call.arguments, null, 2)} />
          {call.result && <Verbatim label="Result" text={textOf(call.result)} />}
        </div>
      )}
    </Loaded>
  );
}

function textOf(result: Record<string, unknown>) {
  const parts = result.content as { type: string; text?: string }[];
  const text = parts.map((part) => part.text ?? `[${part.type}]`).join("\n");
  return text || JSON.stringify(result.structuredContent ?? {}, null, 2);
}

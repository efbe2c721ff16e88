import { Link } from "@tanstack/react-router";
import { CircleDollarSign } from "lucide-react";
import { useState } from "react";
import { api, ok, PAGE_LIMIT } from "@/api/client";
import { useAgentLookup, useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { Empty, Loaded } from "@/design/States";
import { At } from "@/design/Time";
import { dollars } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { difference, tokensByKind } from "./amounts";
import { CorrectDialog } from "./CorrectDialog";
import { LIVE, type CostFilter } from "./queries";

type Entry = Schemas["CostEvent"];

const STEP = 50;

export const ENTRY_SORTS: { value: string; label: string; only: CostFilter }[] = [
  { value: "unpriced", label: "Unpriced", only: { costStatus: "unpriced" } },
  { value: "estimated", label: "Estimated", only: { costStatus: "estimated" } },
  { value: "other", label: "Not for tokens", only: { kind: "other" } },
  { value: "corrections", label: "Corrections", only: { kind: "correction" } },
];

export function Entries({ filter }: { filter: CostFilter }) {
  const [limit, setLimit] = useState(STEP);
  const [correcting, setCorrecting] = useState<string>();
  const query = { ...filter, limit };
  const entries = useLiveQuery(
    ["cost-entries", query],
    (path) => ok(api.GET("/api/companies/{companyId}/cost-events", { params: { path, query } })),
    LIVE,
  );
  // A correction has its entry's date, so it is listed before it.
  const corrected = new Set(entries.data?.map((entry) => entry.correctsId));
  return (
    <>
      <div className="card overflow-hidden">
        <Loaded query={entries}>
          {(rows) =>
            rows.length ? (
              <ul className="divide-y">
                {rows.map((entry) => (
                  <EntryRow
                    key={entry.id}
                    entry={entry}
                    isCorrected={corrected.has(entry.id)}
                    onCorrect={() => setCorrecting(entry.correctsId ?? entry.id)}
                  />
                ))}
              </ul>
            ) : (
              <Empty icon={CircleDollarSign} title="No entries match" />
            )
          }
        </Loaded>
      </div>
      {entries.data?.length === limit &&
        (limit < PAGE_LIMIT ? (
          <Button onClick={() => setLimit(Math.min(limit * 2, PAGE_LIMIT))}>Show earlier</Button>
        ) : (
          <p className="text-xs text-muted">These are the latest. Choose a shorter period, or export them all.</p>
        ))}
      {correcting && <CorrectDialog entryId={correcting} onClose={() => setCorrecting(undefined)} />}
    </>
  );
}

function amountOf(entry: Entry) {
  if (entry.costStatus === "unpriced") return "Unpriced";
  return entry.correctsId ? difference(entry.costMicros) : dollars(entry.costMicros);
}

function EntryRow({ entry, isCorrected, onCorrect }: { entry: Entry; isCorrected: boolean; onCorrect: () => void }) {
  const paths = usePaths();
  const agent = useAgentLookup()(entry.agentId);
  const { listMicros, correctsId, heartbeatRunId: runId } = entry;
  const listed = listMicros !== null && listMicros !== entry.costMicros;
  const details = [
    entry.provider,
    tokensByKind(entry),
    listed && `${(correctsId ? difference : dollars)(listMicros)} at list price`,
  ];
  return (
    <li className="row">
      <div className="min-w-0 flex-1">
        <div className="flex flex-wrap items-baseline gap-x-2">
          <Link to={runId ? paths.run(runId) : paths.agent(entry.agentId)} className="link max-w-full truncate">
            {agent?.name ?? "An agent"} · {entry.model}
          </Link>
          {correctsId && <Badge tone="accent">Correction</Badge>}
          {isCorrected && <Badge tone="muted">Corrected</Badge>}
          {entry.costStatus === "estimated" && <Badge tone={isCorrected ? "muted" : "warn"}>Estimated</Badge>}
          {entry.costStatus === "simulated" && <Badge tone="muted">Simulated</Badge>}
          <span className="text-xs wrap-anywhere text-muted">
            <At time={entry.occurredAt} /> · {details.filter(Boolean).join(" · ")}
          </span>
        </div>
        {entry.note && <p className="text-xs wrap-anywhere text-muted">{entry.note}</p>}
      </div>
      <div className="flex shrink-0 items-end gap-x-2 max-md:flex-col md:items-center">
        <span className="font-medium tabular-nums max-md:px-2.5">{amountOf(entry)}</span>
        <Only least="admin">
          <Button look="quiet" onClick={onCorrect}>
            Correct
          </Button>
        </Only>
      </div>
    </li>
  );
}

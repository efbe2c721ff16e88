import { CircleDollarSign } from "lucide-react";
import { useLiveQuery } from "@/api/queries";
import { Badge, Meter } from "@/design/Marks";
import { Empty, Loaded } from "@/design/States";
import { compactNumber, dollars } from "@/lib/format";
import { costOf, known, TOKEN_FIELDS, tokensByKind, type Total } from "./amounts";
import { BREAKDOWNS, type By, type Share } from "./breakdowns";
import { LIVE, type CostFilter } from "./queries";

const SHOWN = 100;

type Props = { by: By; filter: CostFilter; total: number; onPick: (id: string) => void };

export function Shares({ by, filter, total, onPick }: Props) {
  const { load, rollsUp } = BREAKDOWNS[by];
  const query = { ...filter, limit: SHOWN };
  const shares = useLiveQuery(["cost-shares", by, filter], (path) => load({ path, query }), { on: LIVE.on });
  const nests = shares.data?.some(hasMoreBelow);
  return (
    <>
      <div className="card overflow-hidden">
        <Loaded query={shares}>
          {(rows) =>
            rows.length ? (
              <ul className="divide-y">
                {rows.map((share) => (
                  <ShareRow key={`is ${share.id}`} share={share} total={total} onPick={onPick} />
                ))}
              </ul>
            ) : (
              <Empty icon={CircleDollarSign} title="Nothing was spent">
                Costs appear here as agents work.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {nests && <p className="text-xs text-muted">Amounts take in {rollsUp}. The own parts add up to the total.</p>}
      {shares.data?.length === SHOWN && <p className="text-xs text-muted">These are the {SHOWN} largest.</p>}
    </>
  );
}

function hasMoreBelow(share: Share) {
  return !!share.rolledUp && share.rolledUp.eventCount > share.eventCount;
}

/** The bill and the list price are told when they say something that the cost does not. */
function prices({ costMicros, billedMicros, listMicros }: Total) {
  if (billedMicros !== null && billedMicros !== costMicros) return `${dollars(billedMicros)} billed`;
  if (listMicros === null) return "";
  if (billedMicros === null) return "at list price";
  return dollars(listMicros) === dollars(costMicros) ? "" : `${dollars(listMicros)} at list price`;
}

function ShareRow({ share, total, onPick }: { share: Share } & Pick<Props, "total" | "onPick">) {
  const all = share.rolledUp ?? share;
  const tokens = TOKEN_FIELDS.reduce((sum, field) => sum + all[field], 0);
  const note = [share.note, hasMoreBelow(share) && `own ${costOf(share).toLowerCase()}`, prices(all)].filter(Boolean);
  const details = [`Billed ${known(all.billedMicros)}`, `List price ${known(all.listMicros)}`, tokensByKind(all)];
  return (
    <li>
      <button
        type="button"
        disabled={share.id === null}
        onClick={() => onPick(share.id!)}
        title={details.join("\n").trim()}
        className="row w-full text-left enabled:hover:bg-hover"
      >
        <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2">
          <span className="max-w-full truncate font-medium">{share.label}</span>
          {note.length > 0 && <span className="text-xs text-muted">{note.join(" · ")}</span>}
          {share.timesUsual && <Badge tone="warn">{share.timesUsual}× usual</Badge>}
          {all.unpricedEvents > 0 && all.costMicros > 0 && <Badge tone="warn">{all.unpricedEvents} unpriced</Badge>}
          {all.estimatedMicros > 0 && <Badge tone="warn">{dollars(all.estimatedMicros)} estimated</Badge>}
        </span>
        {tokens > 0 && <span className="hidden text-xs text-muted md:block">{compactNumber(tokens)} tokens</span>}
        <span aria-hidden className="w-10 shrink-0 md:w-40">
          <Meter label="Share of the total" value={all.costMicros} max={total} />
        </span>
        <span className="min-w-18 text-right font-medium tabular-nums">{costOf(all)}</span>
      </button>
    </li>
  );
}

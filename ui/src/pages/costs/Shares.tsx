import { CircleDollarSign } from "lucide-react";
import { Meter } from "@/design/Marks";
import { Empty } from "@/design/States";
import { compactNumber, dollars } from "@/lib/format";
import type { Share } from "./breakdowns";

type Props = { shares: Share[]; total: number; onPick: (id: string) => void };

export function Shares({ shares, total, onPick }: Props) {
  if (!shares.length) {
    return (
      <Empty icon={CircleDollarSign} title="Nothing was spent">
        Costs appear here as agents work.
      </Empty>
    );
  }
  return (
    <ul className="divide-y">
      {shares.map((share, index) => {
        const tokens = share.inputTokens + share.cachedInputTokens + share.cacheWriteTokens + share.outputTokens;
        return (
          <li key={index}>
            <button
              type="button"
              disabled={share.id === null}
              onClick={() => onPick(share.id!)}
              className="row w-full text-left enabled:hover:bg-hover"
            >
              <span className="min-w-0 flex-1 truncate">
                <span className="font-medium">{share.label}</span>
                {share.note && <span className="block text-xs text-muted md:ml-2 md:inline">{share.note}</span>}
              </span>
              {tokens > 0 && <span className="hidden text-xs text-muted md:block">{compactNumber(tokens)} tokens</span>}
              <span aria-hidden className="w-14 md:w-48">
                <Meter label="Share of the total" value={share.costMicros} max={total} />
              </span>
              <span className="w-18 text-right font-medium tabular-nums">{dollars(share.costMicros)}</span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}

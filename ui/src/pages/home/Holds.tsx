import { Hourglass } from "lucide-react";
import { useAttention } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { Section } from "@/design/Page";
import { At, useNow } from "@/design/Time";
import { LiftButton } from "@/domain/Remedies";
import { counted } from "@/lib/format";

const NAMED = 3;
const list = new Intl.ListFormat("en");

/** The rate and quota limits that agents are waiting out. */
export function Holds() {
  const now = useNow(30_000);
  // One whose time is up ends without a word in the log.
  const holds = useAttention().data?.holds.filter((hold) => hold.isProbing || Date.parse(hold.until) > now);
  if (!holds?.length) return null;
  return (
    <Section title="On hold">
      <ul className="card divide-y">
        {holds.map((hold) => (
          <Hold key={hold.id} hold={hold} />
        ))}
      </ul>
    </Section>
  );
}

function Hold({ hold }: { hold: Schemas["AccountHold"] }) {
  const others = hold.agentCount > NAMED ? [counted(hold.agentCount - NAMED, "other")] : [];
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 p-3">
      <div className="flex min-w-0 flex-1 basis-72 gap-2.5">
        <Hourglass size={15} className="mt-0.5 shrink-0 text-warn" />
        <div className="min-w-0 space-y-0.5 wrap-anywhere">
          <p className="font-medium">
            The account of {list.format([...hold.agentNames.slice(0, NAMED), ...others])} has met its{" "}
            {hold.errorCode === "quota_exhausted" ? "quota" : "rate limit"}
          </p>
          <p className="line-clamp-2 text-muted">{hold.detail}</p>
          <p className="text-xs font-medium text-warn">
            {hold.isProbing ? (
              "One run is finding out whether it is over"
            ) : (
              <>
                {hold.isStated ? "Resets" : "Next try"}: <At time={hold.until} />
              </>
            )}
          </p>
        </div>
      </div>
      <div className="ml-6.5">
        <LiftButton holdId={hold.id} />
      </div>
    </li>
  );
}

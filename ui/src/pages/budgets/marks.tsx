import { Gauge } from "lucide-react";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Meter, TEXT_TONES, type Tone } from "@/design/Marks";
import { allowedBy, limitInWords, usedInWords, usedOf, WINDOWS, type Policy } from "./amounts";

export const TONES: Record<Policy["status"], Tone> = { ok: "accent", warning: "warn", hard_stop: "bad" };

export function PolicyMeter({ policy }: { policy: Policy }) {
  const tone = policy.isActive ? TONES[policy.status] : "muted";
  return <Meter label="Budget used" value={usedOf(policy)} max={allowedBy(policy)} tone={tone} />;
}

/** Budgets in a few words each, for the page of what they are on. */
export function BudgetChips({ policies, onEdit }: { policies: Policy[]; onEdit: (policy: Policy) => void }) {
  const mayEdit = useMay()("admin");
  return policies.map((policy) => {
    const isCap = policy.windowKind === "run";
    const list = policy.metric === "list_cents" ? " at list price" : "";
    return (
      <Button
        key={policy.policyId}
        look="quiet"
        title={`Edit the ${policy.name}`}
        disabled={!mayEdit}
        className="legible h-auto! min-h-9 max-w-full text-left text-xs font-normal whitespace-normal! tabular-nums md:min-h-7"
        onClick={() => onEdit(policy)}
      >
        <Gauge size={14} className={`shrink-0 ${policy.status === "ok" ? "" : TEXT_TONES[TONES[policy.status]]}`} />
        <span>
          {isCap ? limitInWords(policy) : `${usedInWords(policy)}${list} ${WINDOWS[policy.windowKind]}`}
          {policy.paused && <span className="font-medium text-bad"> Stopped</span>}
          {!policy.isActive ? " (off)" : !policy.hardStopEnabled && " (warns only)"}
        </span>
      </Button>
    );
  });
}

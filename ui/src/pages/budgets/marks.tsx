import { Button } from "@/design/Button";
import { Meter, type Tone } from "@/design/Marks";
import { allowedBy, limitInWords, usedInWords, usedOf, WINDOWS, type Policy } from "./amounts";

export const TONES: Record<Policy["status"], Tone> = { ok: "accent", warning: "warn", hard_stop: "bad" };

export function PolicyMeter({ policy, className }: { policy: Policy; className?: string }) {
  const tone = policy.isActive ? TONES[policy.status] : "muted";
  return <Meter label="Budget used" value={usedOf(policy)} max={allowedBy(policy)} tone={tone} className={className} />;
}

/** Budgets in a few words each, for the page of what they are on. */
export function BudgetChips({ policies, onEdit }: { policies: Policy[]; onEdit: (policy: Policy) => void }) {
  return policies.map((policy) => {
    const isCap = policy.windowKind === "run";
    const list = policy.metric === "list_cents" ? " at list price" : "";
    return (
      <Button
        key={policy.policyId}
        look="quiet"
        title={`Edit the ${policy.name}`}
        className="h-auto! min-h-9 max-w-full flex-wrap justify-start! gap-y-0 text-left text-xs font-normal whitespace-normal! tabular-nums md:min-h-7"
        onClick={() => onEdit(policy)}
      >
        {!isCap && <PolicyMeter policy={policy} className="w-8 shrink-0" />}
        {isCap ? limitInWords(policy) : `${usedInWords(policy)}${list} ${WINDOWS[policy.windowKind]}`}
        {policy.paused && <span className="font-medium text-bad">Stopped</span>}
        {!policy.isActive ? <span>(off)</span> : !policy.hardStopEnabled && <span>(warns only)</span>}
      </Button>
    );
  });
}

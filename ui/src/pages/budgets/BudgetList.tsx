import { useAction } from "@/api/actions";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { allowedBy, hasNoRoom, inWords, limitInWords, usedInWords, usedOf, type Policy } from "./amounts";
import { PolicyMeter, TONES } from "./marks";
import { setPolicy } from "./queries";
import { SCOPES } from "./scopes";

const ORDER = Object.keys(SCOPES);

type Props = { policies: Policy[]; onEdit: (policy: Policy) => void };

export function BudgetList({ policies, onEdit }: Props) {
  const mayEdit = useMay()("admin");
  const rank = (policy: Policy) => ORDER.indexOf(policy.scopeType);
  const sorted = policies.toSorted(
    (a, b) => rank(a) - rank(b) || a.scopeName.localeCompare(b.scopeName, undefined, { numeric: true }),
  );
  return (
    <ul aria-label="Budgets" className="card @container divide-y">
      {sorted.map((policy) => (
        <li
          key={policy.policyId}
          className="grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-5 gap-y-1.5 px-3 py-2 @2xl:grid-cols-[minmax(0,1fr)_17rem_10rem]"
        >
          <button
            type="button"
            disabled={!mayEdit}
            className="legible group min-w-0 text-left"
            onClick={() => onEdit(policy)}
          >
            <span className="block truncate font-medium group-hover:underline">
              {policy.scopeName}
              {policy.scopeType === "team" && "'s team"}
            </span>
            <span className="block text-xs text-muted">
              {SCOPES[policy.scopeType].label} · {limitInWords(policy)}
              {policy.overrideAmount > 0 && `, and ${inWords(policy.metric, policy.overrideAmount)} more this once`}
            </span>
          </button>
          <div className="space-y-1 text-xs tabular-nums @max-2xl:order-last @max-2xl:col-span-2">
            <Use policy={policy} />
          </div>
          <div className="flex items-center justify-end gap-2">
            {mayEdit && policy.isActive && !policy.hardStopEnabled && <MakeItStop policy={policy} />}
            <State policy={policy} />
          </div>
        </li>
      ))}
    </ul>
  );
}

function Use({ policy }: { policy: Policy }) {
  if (policy.windowKind === "run") return <p className="text-muted">Each run starts from nothing.</p>;
  const left = inWords(policy.metric, Math.max(allowedBy(policy) - usedOf(policy), 0));
  return (
    <>
      <p className="flex justify-between gap-2">
        <span>{usedInWords(policy)}</span>
        <span className="text-muted">{left} left</span>
      </p>
      <PolicyMeter policy={policy} />
      {hasNoRoom(policy) ? (
        <p className="text-muted">That is too little for the next model call.</p>
      ) : (
        policy.heldAmount > 0 && (
          <p className="text-muted">{inWords(policy.metric, policy.heldAmount)} held for running runs</p>
        )
      )}
    </>
  );
}

function State({ policy }: { policy: Policy }) {
  if (!policy.isActive) return <Badge tone="muted">Off</Badge>;
  if (policy.status === "ok") return <Badge tone="muted">{policy.hardStopEnabled ? "OK" : "Warns"}</Badge>;
  const word = policy.paused ? "Stopped" : usedOf(policy) >= allowedBy(policy) ? "Over" : "Low";
  return <Badge tone={TONES[policy.status]}>{word}</Badge>;
}

function MakeItStop({ policy }: { policy: Policy }) {
  const { companyId, scopeType, scopeId, metric, windowKind, amount } = policy;
  const stop = useAction(
    () => setPolicy(companyId, { scopeType, scopeId, metric, windowKind, amount, hardStopEnabled: true }),
    { done: (saved) => (saved.paused ? "It is spent, so its work is stopped" : "Work now stops at this limit") },
  );
  return (
    <Button
      title="It only warns. Stop work at its limit."
      className="text-xs"
      busy={stop.isPending}
      onClick={() => stop.mutate()}
    >
      Make it stop
    </Button>
  );
}

import { useState } from "react";
import { useAction } from "@/api/actions";
import { useCompany } from "@/api/company";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Checkbox, CountInput, Field, Select, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { AmountInput } from "./AmountInput";
import {
  amountIn,
  isMoney,
  limitInWords,
  METRICS,
  unitOf,
  usedInWords,
  WINDOWS,
  type Metric,
  type Policy,
  type Scope,
} from "./amounts";
import { removePolicy, setPolicy } from "./queries";
import { ScopeFields } from "./ScopeFields";
import { SCOPES } from "./scopes";

const USUAL_WARNING = 80;

const MEASURES: Partial<Record<Metric, string>> = {
  billed_cents: "What is billed, or the list price where that is not known.",
  list_cents: "What it would cost without a subscription.",
  tokens: "Input, output and cached.",
};

const WINDOW_CHOICES = [
  { value: "calendar_day_utc", label: "Each day (UTC)" },
  { value: "calendar_month_utc", label: "Each month (UTC)" },
  { value: "lifetime", label: "Lifetime" },
  { value: "run", label: "Each run" },
];

type Props = {
  /** The one to edit. */
  policy?: Policy;
  /** What a new one is on, if that is not to be asked. */
  scope?: Scope;
  /** A scope has one budget for each measure and window, so a new one may replace one of these. */
  known: Policy[];
  onClose: () => void;
};

export default function BudgetDialog({ policy, scope: given, known, onClose }: Props) {
  const company = useCompany();
  const [scope, setScope] = useState<Scope>(
    policy ?? given ?? { scopeType: "company", scopeId: company.id, scopeName: company.name },
  );
  const [metric, setMetric] = useState(policy?.metric ?? "billed_cents");
  const forWork = given && ["issue", "goal"].includes(given.scopeType);
  const [chosenWindow, setWindow] = useState(policy?.windowKind ?? (forWork ? "lifetime" : "calendar_month_utc"));
  const windowKind = metric === "runs" && chosenWindow === "run" ? "calendar_day_utc" : chosenWindow;
  const isCap = windowKind === "run";
  const which = { scopeType: scope.scopeType, scopeId: scope.scopeId.trim(), metric, windowKind };
  const replaced =
    !policy && known.find((each) => Object.entries(which).every(([name, value]) => each[name as "metric"] === value));

  async function save(values: Values) {
    if (!which.scopeId) throw new Error(`Choose a ${SCOPES[scope.scopeType].label.toLowerCase()}.`);
    return setPolicy(company.id, {
      ...which,
      amount: amountIn(values, metric),
      warnPercent: values.count("warnAt") ?? undefined,
      hardStopEnabled: values.checked("stops"),
    });
  }

  const hint = replaced
    ? `This replaces its budget of ${limitInWords(replaced)}.`
    : isCap
      ? undefined
      : policy
        ? `It has used ${usedInWords(policy)}.`
        : "What is already used counts.";
  return (
    <FormDialog
      title={policy ? `The ${policy.name}` : given ? `New budget for ${given.scopeName}` : "New budget"}
      action={policy ? "Save" : replaced ? "Replace budget" : "Add budget"}
      save={save}
      onClose={onClose}
      otherButton={policy && <Remove policy={policy} onDone={onClose} />}
    >
      {!policy && !given && <ScopeFields scope={scope} onChange={setScope} />}
      {given?.scopeType === "agent" && (
        <Checkbox
          label="Include everyone below"
          hint="It is then the budget of the whole team."
          onChange={({ target }) => setScope({ ...given, scopeType: target.checked ? "team" : "agent" })}
        />
      )}
      {given && SCOPES[given.scopeType].covers && <p className="text-muted">{SCOPES[given.scopeType].covers}</p>}
      {!policy && (
        <div className="grid grid-cols-2 gap-4">
          <Field label="Measure" hint={MEASURES[metric]}>
            <Select
              choices={Object.entries(METRICS).map(([value, label]) => ({ value, label }))}
              value={metric}
              onChange={({ target }) => setMetric(target.value as Metric)}
            />
          </Field>
          <Field label="Window">
            <Select
              choices={WINDOW_CHOICES.filter(({ value }) => value !== "run" || metric !== "runs")}
              value={windowKind}
              onChange={({ target }) => setWindow(target.value as Policy["windowKind"])}
            />
          </Field>
        </div>
      )}
      <div className="grid grid-cols-2 gap-4">
        <Field label={`${unitOf(metric)} ${WINDOWS[windowKind]}`} hint={hint}>
          {/* A number typed as dollars must not become a number of tokens. */}
          <AmountInput key={isMoney(metric) ? "money" : metric} metric={metric} start={policy?.amount} />
        </Field>
        {!isCap && (
          <Field label="Warn at, in percent">
            <CountInput name="warnAt" max={99} required defaultValue={policy?.warnPercent ?? USUAL_WARNING} />
          </Field>
        )}
      </div>
      <Checkbox
        name="stops"
        label={isCap ? "Stop a run at the limit" : "Stop work at the limit"}
        hint={`${metric === "runs" ? "Runs that have started finish. " : ""}Otherwise it only warns you in the inbox.`}
        defaultChecked={policy?.hardStopEnabled ?? true}
      />
    </FormDialog>
  );
}

function Remove({ policy, onDone }: { policy: Policy; onDone: () => void }) {
  const [asking, setAsking] = useState(false);
  const remove = useAction(() => removePolicy(policy), { done: "The budget is removed", onDone });
  return (
    <>
      <Button look="danger" className="mr-auto" onClick={() => setAsking(true)}>
        Remove
      </Button>
      {asking && (
        <Confirm
          title={`Remove the ${policy.name}?`}
          action="Remove"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        >
          It will no longer warn or stop, and any work that it stopped goes on.
        </Confirm>
      )}
    </>
  );
}

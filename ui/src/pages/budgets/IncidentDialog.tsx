import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Field, Form, type Values } from "@/design/Form";
import { Loaded } from "@/design/States";
import { AmountInput } from "./AmountInput";
import {
  allowedBy,
  amountIn,
  hasNoRoom,
  limitInWords,
  unitOf,
  usedInWords,
  usedOf,
  WINDOWS,
  type Policy,
} from "./amounts";
import { resolveIncident } from "./queries";

type Props = { incidentId: string; kind: "raise" | "override"; onClose: () => void };

const ONCE: Partial<Record<Policy["windowKind"], string>> = {
  calendar_day_utc: "for today",
  calendar_month_utc: "for this month",
};

/** Asks how far to raise a budget, or how much more to allow this once. */
export default function IncidentDialog(props: Props) {
  const { incidentId, kind, onClose } = props;
  const incident = useLiveQuery(
    ["incident", incidentId],
    (path) =>
      ok(
        api.GET("/api/companies/{companyId}/budget-incidents/{incidentId}", {
          params: { path: { ...path, incidentId } },
        }),
      ),
    { on: ["budget", "cost"] },
  );
  const title = `${kind === "raise" ? "Raise" : "Allow more under"} the ${incident.data?.name ?? "budget"}`;
  return (
    <Dialog title={title} onClose={onClose}>
      <Loaded query={incident}>{({ budget }) => <AmountForm {...props} budget={budget} />}</Loaded>
    </Dialog>
  );
}

function AmountForm({ incidentId, kind, onClose, budget }: Props & { budget: Policy }) {
  const { metric, windowKind } = budget;
  const raises = kind === "raise";
  const resolve = useAction(
    (values: Values) =>
      resolveIncident(budget.companyId, incidentId, {
        action: raises ? "raise_budget_and_resume" : "override_once",
        amount: amountIn(values, metric),
      }),
    { inline: true, done: raises ? "The budget is raised" : "More is allowed, this once", onDone: onClose },
  );
  const floor = Math.floor(Math.max(budget.amount, usedOf(budget)));
  const noRoom = hasNoRoom(budget) ? ", which leaves too little for the next model call" : "";
  const used = `${windowKind === "run" ? "The run used" : "It has used"} ${usedInWords(budget)}${noRoom}.`;
  const submit = (
    <Button type="submit" look="primary" busy={resolve.isPending}>
      {raises ? "Raise" : "Allow"}
      {budget.paused && " and resume"}
    </Button>
  );
  return (
    <Form onSubmit={resolve.mutate} error={resolve.error} buttons={submit}>
      {raises ? (
        <Field label={`${unitOf(metric)} ${WINDOWS[windowKind]}`} hint={used}>
          <AmountInput metric={metric} start={2 * Math.max(floor, allowedBy(budget))} least={floor + 1} autoFocus />
        </Field>
      ) : (
        <Field
          label={`More ${unitOf(metric).toLowerCase()}, ${ONCE[windowKind] ?? "this once"}`}
          hint={`${used} The budget stays at ${limitInWords(budget)}.`}
        >
          <AmountInput metric={metric} start={Math.ceil(budget.amount / 4)} autoFocus />
        </Field>
      )}
    </Form>
  );
}

import { useState } from "react";
import { api, ok } from "@/api/client";
import { shownName } from "@/api/people";
import { Only } from "@/api/rights";
import type { Issue } from "@/api/types";
import { Button } from "@/design/Button";
import { Checkbox, Field, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Section } from "@/design/Page";
import { Ago } from "@/design/Time";
import { isClosed } from "../tasks/updateTask";
import { isOpen, type Review, type Step } from "./gates";
import { Output, Progress } from "./Progress";

type Props = { task: Issue; review: Review };

const DEEDS: Record<Step["outcome"], string> = {
  submitted: "handed it in",
  check_passed: "saw a check pass",
  check_failed: "saw a check fail",
  approved: "approved",
  changes_requested: "requested changes",
  withdrawn: "took it out of review",
  lapsed: "asked for it to be passed again",
  checks_waived: "waived the checks",
  stages_waived: "waived the stages",
};

/** What a task must pass, and how far it has got. */
export default function ReviewPanel({ task, review }: Props) {
  const { state, steps } = review;
  const [waiving, setWaiving] = useState<Review>();
  const mayWaive = state && !isClosed(task.status) && Object.values(stillToPass(review)).includes(true);
  const aside = (
    <div className="flex items-center gap-2">
      {state && <span className="text-xs text-muted">Revision {state.revision}</span>}
      <Only least="admin">
        {mayWaive && (
          <Button look="quiet" onClick={() => setWaiving(review)}>
            Waive
          </Button>
        )}
      </Only>
    </div>
  );
  return (
    <Section title="Checks and stages" aside={aside}>
      <Progress review={review} />
      {steps.length > 0 && (
        <details className="mt-1">
          <summary className="w-fit cursor-pointer py-1 text-xs text-muted hover:text-ink">History</summary>
          <ol aria-label="Review history" className="space-y-1.5">
            {steps.map((step) => (
              <StepLine key={step.id} step={step} />
            ))}
          </ol>
        </details>
      )}
      {waiving && <WaiveDialog task={task} review={waiving} onClose={() => setWaiving(undefined)} />}
    </Section>
  );
}

function StepLine({ step }: { step: Step }) {
  const said = (
    <>
      {step.actorName ? shownName(step.actorName) : "Headcount"} {DEEDS[step.outcome]}
      {step.name && `: ${step.name}`}{" "}
      <span className="text-xs text-muted">
        revision {step.revision} · <Ago time={step.createdAt} />
      </span>
    </>
  );
  return (
    <li className="wrap-anywhere">
      {step.name && step.body ? (
        <details>
          <summary className="w-fit cursor-pointer">{said}</summary>
          <Output text={step.body} />
        </details>
      ) : (
        <>
          {said}
          {step.body && <p className="line-clamp-4 whitespace-pre-wrap text-muted">{step.body}</p>}
        </>
      )}
    </li>
  );
}

function stillToPass({ state, checks, policy }: Review) {
  if (!state || !isOpen(state)) return { checks: checks.length > 0, stages: Boolean(policy) };
  return { checks: state.checksStatus === "running", stages: state.completedStageIds.length < state.stages.length };
}

function WaiveDialog({ task, review, onClose }: Props & { onClose: () => void }) {
  const { checks, stages } = stillToPass(review);
  const [waived, setWaived] = useState({ checks, stages: stages && !checks });
  const closes = waived.checks === checks && waived.stages === stages;
  function waive(values: Values) {
    const body = {
      reason: values.text("reason"),
      ...waived,
      revision: review.state?.revision,
    };
    return ok(api.POST("/api/issues/{issueId}/waive", { params: { path: { issueId: task.id } }, body }));
  }
  return (
    <FormDialog
      title={`Waive for ${task.identifier}`}
      action={closes ? "Waive and close" : "Waive"}
      save={waive}
      onClose={onClose}
    >
      <Field label="Reason" hint="It goes on record, and holds for the work as it is now.">
        <textarea name="reason" required className="control" rows={3} maxLength={100_000} />
      </Field>
      <div>
        {checks && (
          <Checkbox
            label="The checks"
            checked={waived.checks}
            onChange={({ target }) => setWaived({ ...waived, checks: target.checked })}
          />
        )}
        {stages && (
          <Checkbox
            label="The stages still to come"
            checked={waived.stages}
            onChange={({ target }) => setWaived({ ...waived, stages: target.checked })}
          />
        )}
      </div>
      <p className="text-muted">
        {closes
          ? `Nothing else is left to pass, so this marks ${task.identifier} done.`
          : `${task.identifier} stays open until it has passed the rest.`}
      </p>
    </FormDialog>
  );
}

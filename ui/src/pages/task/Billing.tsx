import { Link } from "@tanstack/react-router";
import { Plus, Receipt } from "lucide-react";
import { useState } from "react";
import { usePersonName } from "@/api/people";
import { useAgentLookup } from "@/api/queries";
import { useMay } from "@/api/rights";
import type { Issue } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Field } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Fact, Facts } from "@/design/Page";
import { AgentLink } from "@/domain/AgentMarks";
import { usePaths } from "@/lib/paths";
import { hasLimit, type Policy } from "../budgets/amounts";
import { BudgetChips } from "../budgets/marks";
import { useBudgetDialog } from "../budgets/useBudgetDialog";
import { updateTask } from "../tasks/updateTask";

/** What limits a task's spend, and whom it is put down to. */
export function Billing({ task, budgets = [] }: { task: Issue; budgets?: Policy[] }) {
  const may = useMay();
  const policies = budgets.filter(hasLimit);
  const { open, dialog } = useBudgetDialog(policies);
  const add = () => open({ scope: { scopeType: "issue", scopeId: task.id, scopeName: task.identifier } });
  return (
    <>
      <Facts>
        <Fact label="Budget">
          <BudgetChips policies={policies} onEdit={(policy) => open({ policy })} />
          {!may("admin") ? (
            !policies.length && <span className="pl-2.5 text-muted">None</span>
          ) : policies.length ? (
            <IconButton label="Add a budget" icon={Plus} onClick={add} />
          ) : (
            <Button look="quiet" icon={Plus} onClick={add}>
              Add a budget
            </Button>
          )}
        </Fact>
        <Fact label="Billing code">
          <BillingCode task={task} />
        </Fact>
        <Requester task={task} />
      </Facts>
      {dialog}
    </>
  );
}

function BillingCode({ task }: { task: Issue }) {
  const mayEdit = useMay()("member");
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        look="quiet"
        icon={Receipt}
        aria-label={`Billing code: ${task.billingCode ?? "None"}`}
        disabled={!mayEdit}
        className={`legible max-w-full *:shrink-0 ${task.billingCode ? "text-ink!" : ""}`}
        onClick={() => setOpen(true)}
      >
        <span className="shrink! truncate">{task.billingCode ?? "None"}</span>
      </Button>
      {open && (
        <FormDialog
          title={`Billing code of ${task.identifier}`}
          action="Save"
          save={(values) => updateTask(task.id, { billingCode: values.optional("code") })}
          onClose={() => setOpen(false)}
        >
          <Field label="Code" hint="From now on, what is spent on this task and for it counts against the code.">
            <input
              name="code"
              className="control"
              maxLength={200}
              autoComplete="off"
              defaultValue={task.billingCode ?? ""}
            />
          </Field>
        </FormDialog>
      )}
    </>
  );
}

function Requester({ task }: { task: Issue }) {
  const paths = usePaths();
  const agent = useAgentLookup()(task.requesterAgentId);
  const personName = usePersonName();
  if (task.requesterAgentId ? !agent : !task.createdByUserId) return null;
  return (
    <Fact label="Asked by">
      <span className="flex min-w-0 pl-2.5">
        {agent ? <AgentLink id={agent.id} name={agent.name} /> : personName(task.createdByUserId)}
      </span>
      {task.requestedForIssueId && (
        <Link to={paths.task(task.requestedForIssueId)} className="text-xs text-muted underline hover:text-ink">
          for another task
        </Link>
      )}
    </Fact>
  );
}

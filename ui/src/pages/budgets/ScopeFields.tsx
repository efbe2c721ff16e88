import { useCompany } from "@/api/company";
import { employed, useAgents, useGoals, useProjects } from "@/api/queries";
import { Button } from "@/design/Button";
import { Field, Select } from "@/design/Form";
import { TaskPicker } from "../tasks/pickers";
import type { Scope } from "./amounts";
import { SCOPES } from "./scopes";

type Props = { scope: Scope; onChange: (scope: Scope) => void };

/** Chooses what a new budget is on. Until that is settled, its id is empty. */
export function ScopeFields({ scope, onChange }: Props) {
  const company = useCompany();
  function chooseType(scopeType: Scope["scopeType"]) {
    const keepsAgent = [scopeType, scope.scopeType].every((type) => type === "agent" || type === "team");
    const scopeId = scopeType === "company" ? company.id : keepsAgent ? scope.scopeId : "";
    onChange({ scopeType, scopeId, scopeName: "" });
  }
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      <Field label="Applies to" hint={SCOPES[scope.scopeType].covers}>
        <Select
          choices={Object.entries(SCOPES).map(([value, { label }]) => ({ value, label }))}
          value={scope.scopeType}
          onChange={({ target }) => chooseType(target.value as Scope["scopeType"])}
        />
      </Field>
      {scope.scopeType !== "company" && <Which scope={scope} onChange={onChange} />}
    </div>
  );
}

function Which({ scope, onChange }: Props) {
  const { scopeType } = scope;
  const agents = employed(useAgents().data);
  const projects = useProjects(scopeType === "project").data ?? [];
  const goals = useGoals(scopeType === "goal").data?.map(({ id, title }) => ({ id, name: title })) ?? [];
  const label = scopeType === "team" ? "Manager" : SCOPES[scopeType].label;
  const typed = {
    required: true,
    value: scope.scopeId,
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...scope, scopeId: target.value }),
  };
  if (scopeType === "issue") {
    return (
      <div className="min-w-0 space-y-1">
        <p className="font-medium">{label}</p>
        <TaskPicker
          label="Task"
          exclude={[]}
          onPick={(task) => onChange({ scopeType, scopeId: task.id, scopeName: `${task.identifier} ${task.title}` })}
          trigger={
            <Button className="w-full justify-start! font-normal md:h-8">
              <span className="truncate">{scope.scopeName || "Choose a task"}</span>
            </Button>
          }
        />
      </div>
    );
  }
  const all = scopeType === "project" ? projects : scopeType === "goal" ? goals : agents;
  return (
    <Field label={label}>
      {scopeType === "billing_code" ? (
        <input {...typed} className="control" maxLength={200} autoComplete="off" />
      ) : (
        <Select {...typed} none="Choose…" choices={all.map(({ id, name }) => ({ value: id, label: name }))} />
      )}
    </Field>
  );
}

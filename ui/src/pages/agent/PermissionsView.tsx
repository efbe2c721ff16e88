import { useState } from "react";
import { useAction } from "@/api/actions";
import { useProjects } from "@/api/queries";
import { Only, useMay } from "@/api/rights";
import type { Agent, Project } from "@/api/types";
import { Button } from "@/design/Button";
import { Checkbox, Form, type Values } from "@/design/Form";
import { Loaded } from "@/design/States";
import { PERMISSION_NAMES, PERMISSIONS } from "@/domain/permissions";
import { editsTo } from "@/lib/edits";
import { updateAgent } from "./agentApi";

export function PermissionsView({ agent }: { agent: Agent }) {
  return <Loaded query={useProjects()}>{(projects) => <PermissionsForm agent={agent} projects={projects} />}</Loaded>;
}

function PermissionsForm({ agent, projects }: { agent: Agent; projects: Project[] }) {
  const may = useMay();
  // As they were when the fields were filled in.
  const [held, setHeld] = useState(agent.permissions);
  const [isLimited, setLimited] = useState(held.projectIds !== null);
  const [saves, setSaves] = useState(0);

  function projectIdsIn(values: Values) {
    if (!isLimited) return null;
    const chosen = projects.map(({ id }) => id).filter((id) => values.checked(id));
    // In their stored order, so that an untouched list is no change.
    return [...new Set([...(held.projectIds ?? []).filter((id) => chosen.includes(id)), ...chosen])];
  }
  const save = useAction(
    (values: Values) => {
      const checked = Object.fromEntries(PERMISSION_NAMES.map((name) => [name, values.checked(name)]));
      return updateAgent(agent.id, { permissions: editsTo(held, { ...checked, projectIds: projectIdsIn(values) }) });
    },
    {
      inline: true,
      done: "Permissions saved",
      onDone({ permissions }) {
        setHeld(permissions);
        setLimited(permissions.projectIds !== null);
        setSaves((count) => count + 1);
      },
    },
  );
  const button = (
    <Only least="admin">
      <Button type="submit" look="primary" busy={save.isPending}>
        Save
      </Button>
    </Only>
  );
  return (
    <Form onSubmit={save.mutate} error={save.error} buttons={button} guarded>
      <p className="text-muted">
        Every agent does its own tasks and can ask the board. A change to a budget, a command or these permissions is
        something that it can only propose.
      </p>
      <fieldset key={saves} disabled={!may("admin")} className="min-w-0 space-y-1">
        {PERMISSION_NAMES.map((name) => (
          <Checkbox
            key={name}
            name={name}
            label={`May ${PERMISSIONS[name].may}`}
            hint={PERMISSIONS[name].about}
            defaultChecked={held[name]}
          />
        ))}
        <hr className="my-4" />
        <Checkbox
          label="Limit it to some projects"
          hint="Other projects are then hidden from it, and its open tasks there pass to its manager. Tasks with no project stay open to it."
          checked={isLimited}
          onChange={(event) => setLimited(event.target.checked)}
        />
        <div role="group" aria-label="Projects" hidden={!isLimited} className="pl-6">
          {projects.map(({ id, name }) => (
            <Checkbox key={id} name={id} label={name} defaultChecked={held.projectIds?.includes(id)} />
          ))}
          {!projects.length && <p className="text-muted">The company has no projects yet.</p>}
        </div>
      </fieldset>
    </Form>
  );
}

import { useState } from "react";
import type { Schemas } from "@/api/types";
import { Checkbox, Field, type Values } from "@/design/Form";
import { Section } from "@/design/Page";

type Workspace = Schemas["AwaitingWorkspace"];

/** Read them back with `chosenFolders`. */
export function Workspaces({ workspaces }: { workspaces: Workspace[] }) {
  return (
    <Section title="Workspaces">
      <div className="card divide-y wrap-anywhere">
        {workspaces.map((workspace) => (
          <WorkspaceField key={workspace.projectId} {...workspace} />
        ))}
      </div>
    </Section>
  );
}

export function chosenFolders(workspaces: Workspace[], values: Values) {
  return Object.fromEntries(
    workspaces.map(({ projectId: id }) => [
      id,
      { cwd: values.optional(`cwd:${id}`), skip: values.checked(`skip:${id}`) },
    ]),
  );
}

function WorkspaceField({ projectId, name, repoUrl }: Workspace) {
  const [skips, setSkips] = useState(false);
  const hint = `Its full path on the server's machine.${repoUrl ? ` With none, the server clones ${repoUrl}` : ""}`;
  return (
    <div className="space-y-1 p-4 pb-3">
      <Field label={`Folder for ${name}`} hint={hint}>
        <input
          name={`cwd:${projectId}`}
          className="control disabled:opacity-50"
          autoCapitalize="none"
          spellCheck={false}
          required={!repoUrl}
          disabled={skips}
        />
      </Field>
      <Checkbox
        name={`skip:${projectId}`}
        label={`Leave ${name} without a workspace`}
        checked={skips}
        onChange={({ target }) => setSkips(target.checked)}
      />
    </div>
  );
}

import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import type { Project } from "@/api/types";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Checkbox, Field, Form, Select, type Values } from "@/design/Form";
import { editsTo } from "@/lib/edits";
import {
  CODE_INPUT,
  isAddress,
  nameOf,
  renamingFields,
  SOURCE_INPUT,
  sourceOf,
  whereabouts,
  type Workspace,
} from "./source";

const LABELS = {
  cwd: "Folder or git address",
  repoUrl: "Folder or git address",
  repoRef: "Base branch",
  finish: "Finished work",
  setupCommand: "Set-up command",
  copyFiles: "Files to copy",
  copyFrom: "Copy them from",
  devCommand: "Dev server",
};

const FINISHES = [
  { value: "merge", label: "Is merged when you approve" },
  { value: "pull_request", label: "Becomes a pull request" },
];

// A command may have several lines, which an <input> would silently join.
const COMMAND_INPUT = {
  ...CODE_INPUT,
  className: "control block field-sizing-content resize-none font-mono",
  rows: 1,
  maxLength: 10_000,
};

function settingsOf(values: Values) {
  return {
    shared: values.checked("shared"),
    repoRef: values.optional("repoRef"),
    finish: (values.optional("finish") ?? "merge") as Workspace["finish"],
    setupCommand: values.optional("setupCommand"),
    copyFiles: values
      .text("copyFiles")
      .split(/\s*\n\s*/)
      .filter(Boolean),
    copyFrom: values.optional("copyFrom"),
    devCommand: values.optional("devCommand"),
  };
}

export function WorkspaceForm({ project, onDone }: { project: Project; onDone: () => void }) {
  // As it was when the form opened, so that only what this person changed is sent.
  const [shown] = useState(project.primaryWorkspace);
  const [idempotencyKey] = useState(newKey);
  const [source, setSource] = useState(shown ? sourceOf(shown) : "");
  const [shared, setShared] = useState(shown?.kind === "folder");
  const [removing, setRemoving] = useState(false);
  const params = { path: { projectId: project.id, workspaceId: shown?.id ?? "" } };
  const address = isAddress(source.trim());

  function send(values: Values) {
    const settings = settingsOf(values);
    const whole = { ...whereabouts(source.trim()), ...settings };
    if (!shown)
      return ok(api.POST("/api/projects/{projectId}/workspaces", { params, body: { ...whole, idempotencyKey } }));
    const moved = source.trim() !== sourceOf(shown);
    const body = moved
      ? { ...whole, name: nameOf(source.trim()) }
      : editsTo({ ...shown, shared: shown.kind === "folder" }, settings);
    return ok(api.PATCH("/api/projects/{projectId}/workspaces/{workspaceId}", { params, body }));
  }

  const save = useAction((values: Values) => send(values).catch(renamingFields(LABELS)), {
    inline: true,
    done: ({ kind, name, repoRef }) =>
      kind === "folder" ? `Runs take turns in the folder ${name}` : `Each task gets its own branch from ${repoRef}`,
    onDone,
  });
  const remove = useAction(() => ok(api.DELETE("/api/projects/{projectId}/workspaces/{workspaceId}", { params })), {
    inline: true,
    done: "The workspace is removed",
    onDone,
  });

  const buttons = (
    <>
      {shown && (
        <Button look="danger" className="mr-auto" onClick={() => setRemoving(true)}>
          Remove
        </Button>
      )}
      <Button type="submit" look="primary" busy={save.isPending}>
        Save
      </Button>
    </>
  );
  return (
    <>
      <Form
        onSubmit={save.mutate}
        error={save.submittedAt > remove.submittedAt ? save.error : remove.error}
        buttons={buttons}
      >
        <Field
          label={LABELS.cwd}
          hint="A folder on the server's machine, or an address to clone. In a repository, each task gets its own branch and its own copy of the files, called a worktree."
        >
          <input {...SOURCE_INPUT} required value={source} onChange={({ target }) => setSource(target.value)} />
        </Field>
        {!address && (
          <Checkbox
            name="shared"
            label="Work directly in this folder"
            hint="One run at a time, with no branches and no diffs. A folder that is not under git is always used this way."
            checked={shared}
            onChange={({ target }) => setShared(target.checked)}
          />
        )}
        <fieldset className="min-w-0 space-y-4 disabled:hidden" disabled={shared && !address}>
          <RepositoryFields shown={shown} asksWhereFrom={address || Boolean(shown?.copyFrom)} />
        </fieldset>
        <Field
          label={LABELS.devCommand}
          hint="Optional. You start it from a task, to preview the work. It must listen on $PORT."
        >
          <textarea
            name="devCommand"
            {...COMMAND_INPUT}
            placeholder="npm run dev -- --port $PORT"
            defaultValue={shown?.devCommand ?? ""}
          />
        </Field>
      </Form>
      {removing && (
        <Confirm
          title="Remove this workspace?"
          action="Remove workspace"
          busy={remove.isPending}
          onConfirm={() => remove.mutate(undefined, { onError: () => setRemoving(false) })}
          onClose={() => setRemoving(false)}
        >
          The project's tasks will no longer be worked on there. Nothing in the folder or the repository is deleted.
        </Confirm>
      )}
    </>
  );
}

function RepositoryFields({ shown, asksWhereFrom }: { shown: Workspace | null; asksWhereFrom: boolean }) {
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label={LABELS.repoRef}>
          <input
            name="repoRef"
            {...CODE_INPUT}
            maxLength={200}
            placeholder="The default branch"
            defaultValue={shown?.repoRef ?? ""}
          />
        </Field>
        <Field label={LABELS.finish}>
          <Select name="finish" choices={FINISHES} defaultValue={shown?.finish} />
        </Field>
      </div>
      <Field label={LABELS.setupCommand} hint="Optional. Runs once in each new worktree, before the agent.">
        <textarea
          name="setupCommand"
          {...COMMAND_INPUT}
          placeholder="npm ci"
          defaultValue={shown?.setupCommand ?? ""}
        />
      </Field>
      <Field
        label={LABELS.copyFiles}
        hint="Optional. Files that git ignores and each worktree needs: one path or pattern a line."
      >
        <textarea
          name="copyFiles"
          {...CODE_INPUT}
          rows={2}
          placeholder=".env"
          defaultValue={shown?.copyFiles.join("\n")}
        />
      </Field>
      {asksWhereFrom && (
        <Field label={LABELS.copyFrom} hint="The folder on the server's machine that has those files.">
          <input name="copyFrom" {...CODE_INPUT} maxLength={4096} defaultValue={shown?.copyFrom ?? ""} />
        </Field>
      )}
    </>
  );
}

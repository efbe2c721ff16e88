import { useParams } from "@tanstack/react-router";
import { Archive, Ellipsis, Pause, Pencil, Play } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Field, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Markdown } from "@/design/Markdown";
import { Menu, MenuItem } from "@/design/Menu";
import { Fact, Facts, Page, Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { toast } from "@/design/Toasts";
import { AgentLink } from "@/domain/AgentMarks";
import { IssueLink } from "@/domain/IssueMarks";
import { usePaths } from "@/lib/paths";
import { Firings, Revisions } from "./History";
import { RoutineState } from "./marks";
import { about, useRoutine, WHEN_MISSED, WHEN_OPEN, type Routine } from "./queries";
import { Triggers } from "./Triggers";
import { ValueInput } from "./variables";

const RoutineDialog = lazy(() => import("./RoutineDialog"));

export default function RoutinePage() {
  const { id } = useParams({ strict: false }) as { id: string };
  const query = useRoutine(id);
  const actions = query.data && (
    <Only least="member">
      <Actions routine={query.data} />
    </Only>
  );
  return (
    <Page title={query.data?.title ?? "Routine"} up={{ label: "Routines", to: usePaths().routines }} actions={actions}>
      <Loaded query={query}>
        {(routine) => (
          <>
            <Summary routine={routine} />
            {routine.description && (
              <Section title="Instructions">
                <Markdown>{routine.description}</Markdown>
              </Section>
            )}
            <Triggers routine={routine} />
            <Firings routineId={id} />
            <Revisions routine={routine} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ routine }: { routine: Schemas["RoutineDetail"] }) {
  const environment = Object.keys(routine.env).join(", ");
  return (
    <Facts>
      <Fact label="Status">
        <RoutineState status={routine.status} />
      </Fact>
      <Fact label="Assignee">{routine.assignee ? <AgentLink {...routine.assignee} /> : "Nobody"}</Fact>
      {routine.project && <Fact label="Project">{routine.project.name}</Fact>}
      {routine.parentIssue && (
        <Fact label="Under">
          <IssueLink {...routine.parentIssue} />
        </Fact>
      )}
      {routine.activeIssue && (
        <Fact label="Open task">
          <IssueLink {...routine.activeIssue} />
        </Fact>
      )}
      <Fact label="If one is open">{WHEN_OPEN[routine.concurrencyPolicy]}</Fact>
      <Fact label="Missed times">{WHEN_MISSED[routine.catchUpPolicy]}</Fact>
      {environment && <Fact label="Environment">{environment}</Fact>}
    </Facts>
  );
}

function Actions({ routine }: { routine: Routine }) {
  const [dialog, setDialog] = useState<"edit" | "run">();
  const close = () => setDialog(undefined);
  const setStatus = useAction((status: Routine["status"]) =>
    ok(api.PATCH("/api/routines/{routineId}", { ...about(routine.id), body: { status } })),
  );

  async function run(values?: Values, idempotencyKey?: string) {
    // A default that is left as it is counts as not given, so that this joins a task that the schedule made.
    const given = routine.variables.filter(
      ({ name, defaultValue }) => values?.text(name) !== String(defaultValue ?? ""),
    );
    const variables = Object.fromEntries(given.map(({ name }) => [name, values!.text(name)]));
    const body = { variables, idempotencyKey };
    const fired = await ok(api.POST("/api/routines/{routineId}/run", { ...about(routine.id), body }));
    const task = fired.linkedIssue?.identifier;
    toast(fired.status === "issue_created" ? `${task} is made` : `No new task, since ${task} is still open`);
  }

  const runNow = useAction(() => run());
  const isActive = routine.status === "active";
  return (
    <>
      {routine.status !== "archived" && (
        <Button
          look="primary"
          icon={Play}
          busy={runNow.isPending}
          onClick={() => (routine.variables.length ? setDialog("run") : runNow.mutate())}
        >
          Run now
        </Button>
      )}
      <Menu trigger={<IconButton label="More actions" icon={Ellipsis} />}>
        <MenuItem icon={Pencil} onSelect={() => setDialog("edit")}>
          Edit
        </MenuItem>
        <MenuItem icon={isActive ? Pause : Play} onSelect={() => setStatus.mutate(isActive ? "paused" : "active")}>
          {isActive ? "Pause" : "Resume"}
        </MenuItem>
        {routine.status !== "archived" && (
          <MenuItem icon={Archive} onSelect={() => setStatus.mutate("archived")}>
            Archive
          </MenuItem>
        )}
      </Menu>
      <Suspense>{dialog === "edit" && <RoutineDialog routine={routine} onClose={close} />}</Suspense>
      {dialog === "run" && (
        <FormDialog title="Run now" action="Run" save={run} onClose={close}>
          {routine.variables.map((variable) => (
            <Field key={variable.name} label={variable.label ?? variable.name}>
              <ValueInput name={variable.name} required={variable.required} variable={variable} />
            </Field>
          ))}
        </FormDialog>
      )}
    </>
  );
}

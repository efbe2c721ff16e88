import { useQuery } from "@tanstack/react-query";
import { Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { allPages, api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";
import { Button, buttonClass, IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { CountInput, Field } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { At } from "@/design/Time";
import { counted } from "@/lib/format";
import { fileSize } from "../artefacts/files";
import { Notes } from "../packages/Notes";
import { Setting } from "./Setting";

const REASONS = { manual: "On request", daily: "Daily", migration: "Before an upgrade" };

async function fetchBackups() {
  const [backups, status, retention] = await Promise.all([
    allPages((query) => ok(api.GET("/api/instance/backups", { params: { query } }))),
    ok(api.GET("/api/instance/backups/status")),
    ok(api.GET("/api/instance/retention")),
  ]);
  return { backups, status, retention };
}

export function Backups() {
  // No socket tells of the instance's changes, so this is read when it is shown and after a change made here.
  const query = useQuery({ queryKey: ["backups"], queryFn: fetchBackups, staleTime: 0, meta: { on: ["company"] } });
  const make = useAction(() => ok(api.POST("/api/instance/backups", { body: {} })), { done: "The backup is made" });
  const button = (
    <Button busy={make.isPending} onClick={() => make.mutate()}>
      Back up now
    </Button>
  );
  const missing = make.data ? missingFrom(make.data.contents) : [];
  return (
    <Section title="Backups" aside={button}>
      <div className="card divide-y">
        <Loaded query={query}>
          {({ backups, status, retention }) => (
            <>
              <div className="space-y-2 p-4 wrap-anywhere">
                <p className="text-muted">
                  A backup has every company's data, and not the master key. They are in{" "}
                  <code className="text-ink">{status.folder}</code>, so keep a copy on another disk. To restore one, run{" "}
                  <code className="text-ink">headcount restore FILE</code>.
                  {status.nextDailyAt && (
                    <>
                      {" "}
                      Next daily backup: <At time={status.nextDailyAt} />.
                    </>
                  )}
                  {status.isWriting && " One is being written."}
                </p>
                {status.failure && (
                  <p role="alert" className="text-bad">
                    The daily backup failed (<At time={status.failure.failedAt} />
                    ). {status.failure.error}
                  </p>
                )}
                {missing.length > 0 && <Notes label="Not in the new backup" kind="warning" notes={missing} />}
              </div>
              <ul aria-label="Backups" className="max-h-80 divide-y overflow-y-auto">
                {backups.map((backup) => (
                  <BackupRow key={backup.id} backup={backup} />
                ))}
                {backups.length === 0 && <li className="row px-4 text-muted">There is no backup yet.</li>}
              </ul>
              <RetentionSetting {...retention} />
            </>
          )}
        </Loaded>
      </div>
    </Section>
  );
}

function missingFrom({ problems, problemCount, attachmentsInBucket }: Schemas["BackupContents"]) {
  const unnamed = problemCount - problems.length;
  return [
    ...problems.map((problem) => `Not copied: ${problem}`),
    unnamed > 0 && `Not copied: ${counted(unnamed, "more file")}.`,
    attachmentsInBucket > 0 &&
      `Left in the bucket: ${counted(attachmentsInBucket, "attachment")}. \`headcount backup --with-bucket\` copies those too.`,
  ].filter((note) => note !== false);
}

function BackupRow({ backup }: { backup: Schemas["Backup"] }) {
  const [asking, setAsking] = useState(false);
  const params = { path: { backupId: backup.id } };
  const remove = useAction(() => ok(api.DELETE("/api/instance/backups/{backupId}", { params })), {
    done: "The backup is deleted",
    onDone: () => setAsking(false),
  });
  return (
    <li className="row gap-1 pl-4">
      <p className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2.5">
        <span className="font-medium">
          <At time={backup.createdAt} />
        </span>
        <span className="text-xs text-muted">
          {REASONS[backup.reason]} · {fileSize(backup.byteSize)}
          {backup.includesMasterKey && " · Has the master key, so copy it on the server"}
        </span>
      </p>
      {!backup.includesMasterKey && (
        <a
          href={`/api/instance/backups/${backup.id}/content`}
          download
          aria-label={`Download ${backup.name}`}
          title={`Download ${backup.name}`}
          className={`${buttonClass("quiet")} px-0!`}
        >
          <Download size={14} />
        </a>
      )}
      <IconButton label={`Delete ${backup.name}`} icon={Trash2} onClick={() => setAsking(true)} />
      {asking && (
        <Confirm
          title="Delete this backup?"
          action="Delete backup"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        >
          <span className="wrap-anywhere">{backup.name}</span> is removed from the server for good.
        </Confirm>
      )}
    </li>
  );
}

function RetentionSetting({ dailyBackups, runLogDays }: Schemas["Retention"]) {
  const [editing, setEditing] = useState(false);
  const daily = dailyBackups ? `Keeps ${counted(dailyBackups, "daily backup")}.` : "Daily backups are off.";
  const logs = `Run logs are kept for ${runLogDays ? counted(runLogDays, "day") : "good"}.`;
  return (
    <Setting title="Retention" about={`${daily} ${logs}`}>
      <Button aria-label="Change retention" onClick={() => setEditing(true)}>
        Change…
      </Button>
      {editing && (
        <FormDialog
          title="Retention"
          action="Save"
          save={(values) => {
            const body = { dailyBackups: values.count("daily")!, runLogDays: values.count("days") };
            return ok(api.PATCH("/api/instance/retention", { body }));
          }}
          onClose={() => setEditing(false)}
        >
          <Field label="Daily backups to keep" hint="0 turns them off. Surplus ones go after the next daily backup.">
            <CountInput name="daily" required min={0} max={365} defaultValue={dailyBackups} />
          </Field>
          <Field
            label="Days to keep run logs"
            hint="Older logs go at once, in every company. Runs, transcripts and costs stay."
          >
            <CountInput name="days" max={36_500} placeholder="For good" defaultValue={runLogDays ?? ""} />
          </Field>
        </FormDialog>
      )}
    </Setting>
  );
}

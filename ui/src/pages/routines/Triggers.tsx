import { Plus } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only, useMay } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Confirm, Dialog } from "@/design/Dialog";
import { Checkbox, Field, Select, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Badge } from "@/design/Marks";
import { Section } from "@/design/Page";
import { At } from "@/design/Time";
import { NextTimes } from "./marks";
import { about, aboutTrigger, choicesIn, SIGNING, triggerInWords, type Routine, type Trigger } from "./queries";
import { ScheduleFields } from "./ScheduleFields";

type Issued = Schemas["IssuedTrigger"];
type Props = { trigger: Trigger; onIssued: (issued: Issued) => void; onClose: () => void };

const HOW_TO_SEND = {
  bearer: "Send it as the header Authorization: Bearer SECRET.",
  hmac_sha256:
    "Send X-Paperclip-Timestamp in Unix seconds, and X-Paperclip-Signature: sha256= with the HMAC of the timestamp, a dot and the body.",
  github_hmac: "Give both to GitHub's webhook form, with the content type application/json.",
  none: "Anyone who has the address can start this work.",
};

export function Triggers({ routine }: { routine: Routine }) {
  const may = useMay();
  const [dialog, setDialog] = useState<{ trigger?: Trigger; rotating?: boolean }>();
  const [issued, setIssued] = useState<Issued>();
  const handlers = { onIssued: setIssued, onClose: () => setDialog(undefined) };
  const add = (
    <Only least="member">
      <Button icon={Plus} onClick={() => setDialog({})}>
        Add trigger
      </Button>
    </Only>
  );
  return (
    <Section title="Triggers" aside={add}>
      {!routine.triggers.length && <p className="text-muted">It has none, so it fires only when you run it.</p>}
      <ul className="card divide-y empty:hidden">
        {routine.triggers.map((trigger) => (
          <li key={trigger.id} className="space-y-2 p-3">
            <div className="flex flex-wrap items-center gap-2">
              <p className="min-w-0 flex-1 font-medium wrap-anywhere">
                {trigger.label && `${trigger.label}: `}
                {triggerInWords(trigger)}
              </p>
              {!trigger.enabled && <Badge tone="muted">Off</Badge>}
              {may("admin") && trigger.signingMode && trigger.signingMode !== "none" && (
                <Button onClick={() => setDialog({ trigger, rotating: true })}>New secret</Button>
              )}
              {may(trigger.kind === "webhook" ? "admin" : "member") && (
                <Button aria-label={`Edit ${triggerInWords(trigger)}`} onClick={() => setDialog({ trigger })}>
                  Edit
                </Button>
              )}
            </div>
            {trigger.schedule && trigger.nextRunAt && <NextTimes schedule={trigger.schedule} />}
            {trigger.publicId && (
              <Copyable
                label="address"
                text={`${location.origin}/api/routine-triggers/public/${trigger.publicId}/fire`}
              />
            )}
            {trigger.kind === "api" && (
              <Copyable label="request" text={`POST /api/routines/${routine.id}/run {"triggerId": "${trigger.id}"}`} />
            )}
            {trigger.previousSecretUntil && (
              <p className="text-xs text-muted">
                The old secret works until <At time={trigger.previousSecretUntil} />.
              </p>
            )}
          </li>
        ))}
      </ul>
      {dialog?.rotating && <RotateDialog trigger={dialog.trigger!} {...handlers} />}
      {dialog && !dialog.rotating && <TriggerDialog routineId={routine.id} trigger={dialog.trigger} {...handlers} />}
      {issued?.secretMaterial && !dialog && (
        <Dialog title="The webhook is ready" onClose={() => setIssued(undefined)}>
          <div className="space-y-3">
            <Copyable label="address" text={issued.secretMaterial.webhookUrl} />
            {issued.secretMaterial.webhookSecret && (
              <>
                <p>Copy the secret now. It is not shown again.</p>
                <Copyable label="secret" text={issued.secretMaterial.webhookSecret} />
              </>
            )}
            <p className="text-muted">{HOW_TO_SEND[issued.trigger.signingMode!]}</p>
            <div className="flex justify-end">
              <Button look="primary" onClick={() => setIssued(undefined)}>
                Done
              </Button>
            </div>
          </div>
        </Dialog>
      )}
    </Section>
  );
}

const rotate = (triggerId: string, graceSec: number) =>
  ok(api.POST("/api/routine-triggers/{triggerId}/rotate-secret", { ...aboutTrigger(triggerId), body: { graceSec } }));

function RotateDialog({ trigger, onIssued, onClose }: Props) {
  const save = async (values: Values) => onIssued(await rotate(trigger.id, values.count("grace") ?? 0));
  return (
    <FormDialog title="New secret" action="Replace the secret" save={save} onClose={onClose}>
      <Field label="The old one stops working">
        <Select name="grace" none="Now" choices={choicesIn({ 3600: "In an hour", 86_400: "In a day" })} />
      </Field>
    </FormDialog>
  );
}

type DialogProps = Omit<Props, "trigger"> & { routineId: string; trigger?: Trigger };

function TriggerDialog({ routineId, trigger, onIssued, onClose }: DialogProps) {
  const [kind, setKind] = useState(trigger?.kind ?? "schedule");
  const [deleting, setDeleting] = useState(false);
  const kinds = { schedule: "Schedule", ...(useMay()("admin") && { webhook: "Webhook" }), api: "Call to the API" };
  const remove = useAction(() => ok(api.DELETE("/api/routine-triggers/{triggerId}", aboutTrigger(trigger!.id))), {
    onDone: onClose,
  });

  async function save(values: Values, idempotencyKey: string) {
    const fields = {
      label: values.optional("label"),
      enabled: values.checked("enabled"),
      ...(kind === "schedule" && { cronExpression: values.text("cronExpression"), timezone: values.text("timezone") }),
      ...(kind === "webhook" && { signingMode: values.text("signingMode") as keyof typeof SIGNING }),
    };
    if (!trigger) {
      const body = { ...fields, kind, idempotencyKey };
      return onIssued(await ok(api.POST("/api/routines/{routineId}/triggers", { ...about(routineId), body })));
    }
    const saved = await ok(
      api.PATCH("/api/routine-triggers/{triggerId}", { ...aboutTrigger(trigger.id), body: fields }),
    );
    if (saved.signingMode && saved.signingMode !== "none" && !saved.secretId) onIssued(await rotate(trigger.id, 0));
  }

  const deleteButton = trigger && (
    <Button look="danger" className="mr-auto" onClick={() => setDeleting(true)}>
      Delete
    </Button>
  );
  return (
    <FormDialog
      title={trigger ? "Edit trigger" : "New trigger"}
      action={trigger ? "Save" : "Add trigger"}
      save={save}
      otherButton={deleteButton}
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-4">
        <Field label="Kind">
          <Select
            choices={choicesIn(kinds)}
            disabled={Boolean(trigger)}
            value={kind}
            onChange={({ target }) => setKind(target.value as typeof kind)}
          />
        </Field>
        <Field label="Label">
          <input name="label" className="control" maxLength={200} defaultValue={trigger?.label ?? ""} />
        </Field>
      </div>
      {kind === "schedule" && <ScheduleFields trigger={trigger} />}
      {kind === "webhook" && (
        <Field label="Proof" hint="What a request must carry. Its payload reaches the agent marked as outside data.">
          <Select name="signingMode" choices={choicesIn(SIGNING)} defaultValue={trigger?.signingMode ?? "bearer"} />
        </Field>
      )}
      <Checkbox name="enabled" label="On" defaultChecked={trigger?.enabled ?? true} />
      {deleting && (
        <Confirm
          title="Delete this trigger?"
          action="Delete trigger"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setDeleting(false)}
        >
          {kind === "webhook" ? "Its address stops working for good." : "Its firings stay on record."}
        </Confirm>
      )}
    </FormDialog>
  );
}

import { useState } from "react";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useMay } from "@/api/rights";
import type { InboxItem } from "@/api/types";
import { Checkbox, Field, Select, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { VERBATIM } from "@/pages/agent/ConfigLists";
import { KINDS as INBOX_KINDS } from "@/pages/inbox/InboxRow";
import { about, KINDS, type Channel } from "./queries";

const NEEDS = Object.keys(INBOX_KINDS) as InboxItem["kind"][];

type Props = { channel?: Channel; onSaved: (channel: Channel) => void; onClose: () => void };

export function ChannelDialog({ channel, onSaved, onClose }: Props) {
  const params = { path: { companyId: useCompany().id } };
  const isOwner = useMay()("instance_owner");
  const [kind, setKind] = useState(channel?.kind ?? "slack");
  const [hearsAll, setHearsAll] = useState(!channel?.needs);

  async function save(values: Values, idempotencyKey: string) {
    const address = values.text("address");
    const fields = {
      name: values.text("name") || KINDS[kind].label,
      enabled: values.checked("enabled"),
      needs: hearsAll ? null : NEEDS.filter((need) => values.checked(`need ${need}`)),
      events: values
        .text("events")
        .split(/[\s,]+/)
        .filter(Boolean),
    };
    const request = channel
      ? api.PATCH("/api/notification-channels/{channelId}", {
          ...about(channel),
          body: { ...fields, ...(address && { address }) },
        })
      : api.POST("/api/companies/{companyId}/notification-channels", {
          params,
          body: { ...fields, kind, address, idempotencyKey },
        });
    onSaved(await ok(request));
  }

  const kinds = Object.entries(KINDS).filter(([value]) => value !== "apprise" || isOwner || value === kind);
  return (
    <FormDialog
      title={channel ? "Edit channel" : "New channel"}
      action={channel ? "Save" : "Add channel"}
      save={save}
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-4">
        <Field label="Send to">
          <Select
            choices={kinds.map(([value, { label }]) => ({ value, label }))}
            disabled={Boolean(channel)}
            value={kind}
            onChange={({ target }) => setKind(target.value as typeof kind)}
          />
        </Field>
        <Field label="Name">
          <input
            name="name"
            className="control"
            maxLength={200}
            placeholder={KINDS[kind].label}
            defaultValue={channel?.name}
          />
        </Field>
      </div>
      <Field label="Address" hint={`${KINDS[kind].hint} It is stored as a secret.`}>
        <input
          name="address"
          className="control font-mono"
          required={!channel}
          maxLength={2000}
          placeholder={channel ? "Unchanged" : KINDS[kind].example}
          {...VERBATIM}
        />
      </Field>
      <Checkbox
        label="Everything that comes into your inbox"
        checked={hearsAll}
        onChange={({ target }) => setHearsAll(target.checked)}
      />
      {!hearsAll && (
        <fieldset aria-label="Only these" className="grid grid-cols-2 gap-x-4 pl-6">
          {NEEDS.map((need) => (
            <Checkbox
              key={need}
              name={`need ${need}`}
              label={INBOX_KINDS[need][0]}
              defaultChecked={channel?.needs?.includes(need)}
            />
          ))}
        </fieldset>
      )}
      {kind === "webhook" && (
        <Field label="Also these actions of the activity log" hint="Such as issue.created, or budget.*, or * for all.">
          <input name="events" className="control font-mono" defaultValue={channel?.events.join(" ")} {...VERBATIM} />
        </Field>
      )}
      <Checkbox name="enabled" label="On" defaultChecked={channel?.enabled ?? true} />
    </FormDialog>
  );
}

import { useState } from "react";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useMay } from "@/api/rights";
import { Checkbox, CountInput, Field, Select, type Values } from "@/design/Form";
import { EditDialog } from "@/domain/EditDialog";
import { editsTo } from "@/lib/edits";
import { ListInput, VERBATIM } from "@/pages/agent/ConfigLists";
import { VariablesInput, type Variables } from "@/pages/secrets/VariablesInput";
import { about, type Server } from "./queries";

const TRANSPORTS = [
  { value: "http", label: "An address (HTTP)" },
  { value: "stdio", label: "A program (stdio)" },
];

type Props = { server?: Server; onCreated?: (server: Server) => void; onDeleted?: () => void; onClose: () => void };

export function ServerDialog({ server, onCreated, onDeleted, onClose }: Props) {
  const params = { path: { companyId: useCompany().id } };
  const mayRunPrograms = useMay()("instance_owner");
  const [shown] = useState(server);
  const [transport, setTransport] = useState(server?.transport ?? "http");
  const [args, setArgs] = useState(server?.args ?? []);
  const [env, setEnv] = useState<Variables>(server?.env ?? {});
  const [headers, setHeaders] = useState<Variables>(server?.headers ?? {});

  async function save(values: Values, idempotencyKey: string) {
    const fields = {
      timeoutSec: values.count("timeoutSec")!,
      enabled: values.checked("enabled"),
      ...(transport === "http" && { url: values.text("url"), headers }),
      ...(transport === "stdio" && mayRunPrograms && { command: values.text("command"), args, env }),
    };
    if (shown)
      return ok(api.PATCH("/api/tool-servers/{toolServerId}", { ...about(shown.id), body: editsTo(shown, fields) }));
    const body = { ...fields, name: values.text("name"), transport: transport as "http" | "stdio", idempotencyKey };
    onCreated?.(await ok(api.POST("/api/companies/{companyId}/tool-servers", { params, body })));
  }

  async function remove() {
    await ok(api.DELETE("/api/tool-servers/{toolServerId}", about(shown!.id)));
    onDeleted?.();
  }

  return (
    <EditDialog
      noun="tool server"
      caution="Its grants go with it. Its calls stay on record, and its secrets stay."
      save={save}
      remove={shown && remove}
      onClose={onClose}
    >
      {!shown && (
        <div className="grid gap-4 sm:grid-cols-2">
          <Field label="Name" hint="Small letters, digits and _. It starts its tools’ names, and cannot be changed.">
            <input
              name="name"
              className="control font-mono"
              required
              maxLength={20}
              pattern="[a-z][a-z0-9]*(_[a-z0-9]+)*"
              placeholder="github"
              {...VERBATIM}
            />
          </Field>
          <Field label="Reached by" hint={!mayRunPrograms && "Only an instance owner can add a program."}>
            <Select
              choices={TRANSPORTS.slice(0, mayRunPrograms ? 2 : 1)}
              value={transport}
              onChange={({ target }) => setTransport(target.value as Server["transport"])}
            />
          </Field>
        </div>
      )}
      {transport === "http" && (
        <>
          <Field label="URL">
            <input
              name="url"
              type="url"
              className="control"
              required
              maxLength={2000}
              placeholder="https://example.com/mcp"
              defaultValue={shown?.url ?? ""}
              {...VERBATIM}
            />
          </Field>
          <VariablesInput
            label="Headers"
            hint="Bind Authorization to a secret. A bare token is sent as a bearer token."
            value={headers}
            onChange={setHeaders}
          />
        </>
      )}
      {transport === "stdio" && (
        <fieldset disabled={!mayRunPrograms} className="min-w-0 space-y-4">
          <Field label="Command" hint="It runs on the server’s machine, so only an instance owner can set it.">
            <input
              name="command"
              className="control font-mono"
              required
              maxLength={4000}
              defaultValue={shown?.command ?? ""}
              {...VERBATIM}
            />
          </Field>
          <ListInput label="Arguments" hint="One in each box." value={args} onChange={setArgs} />
          <VariablesInput label="Environment variables" hint="Agents never see them." value={env} onChange={setEnv} />
        </fieldset>
      )}
      <Field label="Time limit" hint="Seconds for one call.">
        <CountInput name="timeoutSec" required max={900} defaultValue={shown?.timeoutSec ?? 60} />
      </Field>
      <Checkbox
        name="enabled"
        label="Enabled"
        hint="Otherwise no agent has its tools, whatever is granted."
        defaultChecked={shown?.enabled ?? true}
      />
    </EditDialog>
  );
}

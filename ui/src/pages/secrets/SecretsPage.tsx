import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { useCompany } from "@/api/company";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { Page, ViewSwitch } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { useUrlState } from "@/lib/url";
import { EditSecretDialog, NewSecretDialog, RotateDialog } from "./dialogs";
import { InstanceActivity, MasterKey } from "./InstanceDetails";
import { useSecrets, type Secret } from "./queries";

const VIEWS = [
  { value: "company", label: "This company" },
  { value: "instance", label: "Instance" },
];

export default function SecretsPage() {
  if (useMay()("admin")) return <Secrets />;
  return (
    <Page title="Secrets">
      <Empty icon={KeyRound} title="Secrets are for admins" />
    </Page>
  );
}

function Secrets() {
  const company = useCompany();
  const ownsServer = useMay()("instance_owner");
  const [url, setUrl] = useUrlState<"view">();
  const companyId = url.view === "instance" && ownsServer ? null : company.id;
  const secrets = useSecrets(companyId);
  const [creating, setCreating] = useState(false);
  const create = (
    <Button look="primary" icon={Plus} onClick={() => setCreating(true)}>
      New secret
    </Button>
  );
  const views = (
    <ViewSwitch
      label="Whose secrets"
      value={companyId ? "company" : "instance"}
      choices={VIEWS}
      onChange={(view) => setUrl({ view: view === "instance" ? view : undefined })}
    />
  );
  return (
    <Page title="Secrets" actions={create} toolbar={ownsServer && views}>
      <div className="card">
        <Loaded query={secrets}>
          {(all) =>
            all.length ? (
              <ul aria-label="Secrets" className="divide-y">
                {all.map((secret) => (
                  <SecretRow key={secret.id} secret={secret} />
                ))}
              </ul>
            ) : (
              <Empty icon={KeyRound} title={companyId ? "There are no secrets yet" : "The instance has no secrets"}>
                {companyId
                  ? "Store a key or a password here, then choose it for a variable of an agent or a project. It is masked in logs and comments."
                  : "A secret stored here can be chosen in every company."}
              </Empty>
            )
          }
        </Loaded>
      </div>
      {!companyId && <MasterKey />}
      {!companyId && <InstanceActivity />}
      {creating && <NewSecretDialog companyId={companyId} onClose={() => setCreating(false)} />}
    </Page>
  );
}

function SecretRow({ secret }: { secret: Secret }) {
  const [dialog, setDialog] = useState<"edit" | "rotate">();
  const close = () => setDialog(undefined);
  const count = secret.bindingCount;
  const bound = count ? `${count} ${count === 1 ? "variable" : "variables"}` : "Not bound";
  return (
    <li className="row">
      <KeyRound size={14} className="shrink-0 text-muted" />
      <button type="button" className="min-w-0 flex-1 py-1.5 text-left" onClick={() => setDialog("edit")}>
        <span className="block truncate font-medium">{secret.name}</span>
        <span className="block truncate text-xs text-muted">
          {[`Version ${secret.latestVersion}`, bound, secret.description].filter(Boolean).join(" · ")}
        </span>
      </button>
      {secret.valueLost ? (
        <Badge tone="bad">Needs a new value</Badge>
      ) : secret.status === "disabled" ? (
        <Badge tone="warn">Disabled</Badge>
      ) : (
        <span className="shrink-0 text-xs text-muted">
          {secret.lastResolvedAt ? "Used " : "Never used"}
          {secret.lastResolvedAt && <Ago time={secret.lastResolvedAt} />}
        </span>
      )}
      <Button aria-label={`Rotate ${secret.name}`} onClick={() => setDialog("rotate")}>
        Rotate
      </Button>
      {dialog === "edit" && <EditSecretDialog secret={secret} onClose={close} />}
      {dialog === "rotate" && <RotateDialog secret={secret} onClose={close} />}
    </li>
  );
}

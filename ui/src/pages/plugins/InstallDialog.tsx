import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, newKey, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import type { Schemas } from "@/api/types";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Checkbox, Field, Form, type Values } from "@/design/Form";
import { usePaths } from "@/lib/paths";
import { VERBATIM } from "@/pages/agent/ConfigLists";
import { about, type Plugin } from "./queries";

type Found = Schemas["PluginPreview"] & { source: string };

/** First what the package asks for, and then the grant. A package that is installed already is upgraded. */
export function InstallDialog({ plugin, onClose }: { plugin?: Plugin; onClose: () => void }) {
  const params = { path: { companyId: useCompany().id } };
  const paths = usePaths();
  const navigate = useNavigate();
  const [idempotencyKey] = useState(newKey);
  const [source, setSource] = useState(plugin?.source ?? "");
  const [found, setFound] = useState<Found>();
  const upgradedId = plugin?.id ?? found?.installedId;

  const look = useAction(
    async () => ({
      source,
      ...(await ok(api.POST("/api/companies/{companyId}/plugins/preview", { params, body: { source } }))),
    }),
    { inline: true, onDone: setFound },
  );
  const install = useAction(
    (values: Values) => {
      const grant = found!.capabilities.map(({ name }) => name).filter(values.checked);
      const body = { source: found!.source, digest: found!.digest, grant };
      return upgradedId
        ? ok(api.POST("/api/plugins/{pluginId}/upgrade", { ...about({ id: upgradedId }), body }))
        : ok(api.POST("/api/companies/{companyId}/plugins", { params, body: { ...body, idempotencyKey } }));
    },
    {
      inline: true,
      onDone({ id }) {
        onClose();
        void navigate({ to: paths.plugin(id) });
      },
    },
  );

  const verb = upgradedId ? "Upgrade" : "Install";
  const back = () => {
    install.reset();
    setFound(undefined);
  };
  return (
    <Dialog title={`${verb} ${found?.manifest.name ?? plugin?.name ?? "a plugin"}`} onClose={onClose}>
      {found ? (
        <Form
          key="grant"
          onSubmit={install.mutate}
          error={install.error}
          buttons={
            <>
              <Button onClick={back}>Back</Button>
              <Button type="submit" look="primary" busy={install.isPending}>
                {verb}
              </Button>
            </>
          }
        >
          <Request found={found} />
        </Form>
      ) : (
        <Form
          key="source"
          onSubmit={() => look.mutate()}
          error={look.error}
          buttons={
            <Button type="submit" look="primary" busy={look.isPending}>
              See what it asks for
            </Button>
          }
        >
          <Field label="Source" hint="The full path of a folder or a wheel on the server, or a package, as name==1.2.">
            <input
              className="control font-mono"
              required
              maxLength={4096}
              value={source}
              onChange={({ target }) => setSource(target.value)}
              {...VERBATIM}
            />
          </Field>
        </Form>
      )}
    </Dialog>
  );
}

function Request({ found: { manifest, capabilities, dependencies } }: { found: Found }) {
  return (
    <>
      <p className="wrap-anywhere">
        Version {manifest.version}. {manifest.description}
      </p>
      <fieldset>
        <legend className="font-semibold">
          {capabilities.length ? "It needs you to grant each of these" : "It asks for no capability"}
        </legend>
        {capabilities.map(({ name, meaning, isGranted }) => (
          <Checkbox
            key={name}
            name={name}
            label={meaning}
            hint={isGranted ? `${name}, granted already` : name}
            required
            disabled={isGranted}
            defaultChecked={isGranted}
          />
        ))}
      </fieldset>
      <p className="wrap-anywhere text-muted">
        Its code runs on the server and can reach the network. Install only what you trust.
        {dependencies.length > 0 && ` It depends on ${dependencies.join(", ")}.`}
      </p>
    </>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Download } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { recheckSession } from "@/api/cache";
import { api, inOurWords, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { Only } from "@/api/rights";
import { Button, buttonClass } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Checkbox, Field, Form } from "@/design/Form";
import { Section } from "@/design/Page";
import { Loading } from "@/design/States";
import { IMPORT_PATH } from "@/lib/paths";
import { Notes } from "../packages/Notes";
import { Setting } from "./Setting";

export function CompanyData() {
  const company = useCompany();
  const [open, setOpen] = useState<"export" | "delete">();
  const close = () => setOpen(undefined);
  return (
    <Section title="Data">
      <div className="card divide-y">
        <Setting title="Export" about="The company as a zip of Markdown files, without its secrets.">
          <Button onClick={() => setOpen("export")}>Export…</Button>
        </Setting>
        {company.status !== "archived" && (
          <Only least="instance_owner">
            <Setting title="Import a package" about="Add its agents, projects and skills to this company.">
              <Link to={IMPORT_PATH} search={{ into: company.id }} className={buttonClass()}>
                Import…
              </Link>
            </Setting>
          </Only>
        )}
        <Only least="owner">
          <Setting title="Delete this company" about="Removes all of its records and files for good.">
            <Button look="danger" onClick={() => setOpen("delete")}>
              Delete…
            </Button>
          </Setting>
        </Only>
      </div>
      {open === "export" && <ExportDialog onClose={close} />}
      {open === "delete" && <DeleteDialog onClose={close} />}
    </Section>
  );
}

function ExportDialog({ onClose }: { onClose: () => void }) {
  const { id: companyId, name } = useCompany();
  const [issues, setIssues] = useState(false);
  const request = { params: { path: { companyId } }, body: { include: { issues } } };
  const leftOut = useQuery({
    queryKey: [companyId, "export", issues],
    queryFn: async () => {
      const { warnings } = await ok(api.POST("/api/companies/{companyId}/export", request));
      // The others quote names, which must stay as they are.
      return warnings.map((each) => (each.startsWith("Not asked for") ? inOurWords(each) : each));
    },
    gcTime: 0,
  });
  return (
    <Dialog title={`Export ${name}`} onClose={onClose}>
      <div className="space-y-4">
        <Checkbox
          label="With its tasks"
          hint="And their comments, latest documents and attachments."
          checked={issues}
          // The dialog would take this for text that Escape must not lose.
          onInput={(event) => event.stopPropagation()}
          onChange={({ target }) => setIssues(target.checked)}
        />
        {leftOut.isPending && <Loading />}
        {leftOut.error && (
          <p role="alert" className="wrap-anywhere text-bad">
            {leftOut.error.message}
          </p>
        )}
        {leftOut.data && (
          <>
            {leftOut.data.length > 0 && (
              <Section title="Left out">
                <Notes label="Left out" kind="plain" notes={leftOut.data} />
              </Section>
            )}
            <p className="text-muted">
              A secret that Headcount was never given can only be guessed at, so read an export before you publish it.
            </p>
            <div className="flex justify-end">
              <a
                href={`/api/companies/${companyId}/export.zip?issues=${issues}`}
                download
                className={buttonClass("primary")}
              >
                <Download size={14} />
                Download the zip
              </a>
            </div>
          </>
        )}
      </div>
    </Dialog>
  );
}

// A name may have spaces in a row, which the page shows as one.
const asShown = (name: string) => name.trim().replace(/\s+/g, " ").normalize();

function DeleteDialog({ onClose }: { onClose: () => void }) {
  const { id: companyId, name } = useCompany();
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  const remove = useAction(
    async () => {
      await ok(api.DELETE("/api/companies/{companyId}", { params: { path: { companyId } } }));
      await recheckSession();
      await navigate({ to: "/", replace: true, ignoreBlocker: true });
    },
    { inline: true, done: `${name} is deleted` },
  );
  const buttons = (
    <>
      <Button onClick={onClose}>Keep it</Button>
      <Button type="submit" look="danger" busy={remove.isPending} disabled={asShown(typed) !== asShown(name)}>
        Delete company
      </Button>
    </>
  );
  return (
    <Dialog title={`Delete ${name}?`} onClose={onClose}>
      <Form onSubmit={() => remove.mutate()} error={remove.error} buttons={buttons}>
        <p className="text-muted">
          This cannot be undone. Its runs stop, and its agents, tasks, costs, secrets, activity and files go, with any
          branch in Headcount's copy of a repository that was not pushed. Your own folders and earlier backups stay.
        </p>
        <Field label="Type its name to confirm">
          <input
            className="control"
            autoFocus
            autoComplete="off"
            spellCheck={false}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </Field>
      </Form>
    </Dialog>
  );
}

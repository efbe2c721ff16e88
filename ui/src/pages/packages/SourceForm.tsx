import { useState } from "react";
import { useCompanies } from "@/api/queries";
import { Button } from "@/design/Button";
import { Field, Form, Select, type Values } from "@/design/Form";
import { Options } from "@/design/Options";
import { ViewSwitch } from "@/design/Page";
import { useUrlState } from "@/lib/url";
import { GitFields } from "../skills/GitFields";
import { Notes } from "./Notes";
import { fromFolder, fromZip } from "./sources";
import type { ImportRequest } from "./useImport";

type Collision = NonNullable<ImportRequest["collisionStrategy"]>;

const ORIGINS = [
  { value: "folder", label: "Folder" },
  { value: "zip", label: "Zip" },
  { value: "git", label: "Git repository" },
];

const COLLISIONS: { value: Collision; label: string; note: string }[] = [
  { value: "rename", label: "Keep both", note: "The new one is added as “CTO 2”." },
  { value: "skip", label: "Skip", note: "What is there stays as it is." },
  { value: "replace", label: "Replace", note: "Also the company's settings and budgets." },
];

type Props = {
  busy: boolean;
  error: Error | null;
  /** What is wrong with the package, each with its file and line. */
  faults: string[];
  onSubmit: (request: () => Promise<ImportRequest>) => void;
};

/** Where a package comes from, and where it goes. */
export function SourceForm({ busy, error, faults, onSubmit }: Props) {
  const companies = (useCompanies().data ?? []).filter(({ status }) => status !== "archived");
  const [url, setUrl] = useUrlState<"into">();
  const companyId = companies.find(({ id }) => id === url.into)?.id;
  const [origin, setOrigin] = useState("folder");
  const [chosen, setChosen] = useState<File[]>([]);
  const [collisionStrategy, setCollision] = useState<Collision>("rename");

  async function requestOf(values: Values): Promise<ImportRequest> {
    const git = { url: values.text("source"), ref: values.optional("ref"), path: values.optional("path") };
    return {
      source:
        origin === "git"
          ? { type: "git", ...git }
          : await (origin === "zip" ? fromZip(chosen[0]!) : fromFolder(chosen)),
      target: companyId ? { mode: "existing_company", companyId } : { newCompanyName: values.optional("name") },
      collisionStrategy,
    };
  }

  const button = (
    <Button type="submit" look="primary" busy={busy}>
      Preview
    </Button>
  );
  const folderHint = "Its .env files are not sent. A browser loses which scripts are executable, and a zip keeps that.";
  return (
    <Form onSubmit={(values) => onSubmit(() => requestOf(values))} error={error} buttons={button}>
      <ViewSwitch label="From" value={origin} choices={ORIGINS} onChange={setOrigin} />
      {origin === "git" ? (
        <GitFields hint="A repository, or a link to a folder on GitHub or GitLab." />
      ) : (
        <Field key={origin} label={origin === "zip" ? "Zip file" : "Folder"} hint={origin === "folder" && folderHint}>
          <input
            type="file"
            required
            className="control file:mr-2 file:font-medium"
            {...(origin === "zip" ? { accept: ".zip,application/zip" } : { webkitdirectory: "" })}
            onChange={(event) => setChosen([...(event.target.files ?? [])])}
          />
        </Field>
      )}
      {companies.length > 0 && (
        <Field label="Into">
          <Select
            none="A new company"
            choices={companies.map(({ id, name }) => ({ value: id, label: name }))}
            value={companyId ?? ""}
            onChange={({ target }) => setUrl({ into: target.value })}
          />
        </Field>
      )}
      {companyId ? (
        <Options
          legend="Where it has something of the same name"
          options={COLLISIONS}
          value={collisionStrategy}
          onChange={setCollision}
        />
      ) : (
        <Field label="Company name">
          <input name="name" className="control" maxLength={200} autoComplete="off" placeholder="The package's own" />
        </Field>
      )}
      {faults.length > 0 && (
        <div role="alert" className="space-y-2">
          <p className="font-medium text-bad">This package cannot be imported as it is.</p>
          <Notes label="Errors" kind="error" notes={faults} />
        </div>
      )}
    </Form>
  );
}

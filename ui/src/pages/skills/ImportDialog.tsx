import { useState } from "react";
import { useAction } from "@/api/actions";
import { useCompany } from "@/api/company";
import { Button } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Field, Form, type Values } from "@/design/Form";
import { ViewSwitch } from "@/design/Page";
import { filesOfSkills } from "./folders";
import { GitFields } from "./GitFields";
import { ImportReport } from "./ImportReport";
import { importFromFolder, importFromSource, type Skill, type SkillImport } from "./skillsApi";

const ORIGINS = [
  { value: "git", label: "Git repository" },
  { value: "folder", label: "Folder on this computer" },
];

type Attempt = { run: (overwrite: boolean) => Promise<SkillImport>; overwrite: boolean };

/** With `again`, it starts from where that skill came from. */
export function ImportDialog({ again, onClose }: { again?: Skill; onClose: () => void }) {
  const companyId = useCompany().id;
  const [origin, setOrigin] = useState(again && !again.sourceLocator ? "folder" : "git");
  const [chosen, setChosen] = useState<File[]>([]);
  const [report, setReport] = useState<SkillImport>();
  const importing = useAction(({ run, overwrite }: Attempt) => run(overwrite), { inline: !report, onDone: setReport });

  async function upload(overwrite: boolean) {
    const files = filesOfSkills(chosen);
    if (!files.length) throw new Error("There is no SKILL.md in that folder or below it.");
    return importFromFolder(companyId, files, overwrite);
  }

  function submit(values: Values) {
    const source = { source: values.text("source"), ref: values.optional("ref"), path: values.optional("path") };
    const fetch = (overwrite: boolean) => importFromSource(companyId, { ...source, overwrite });
    importing.mutate({ run: origin === "git" ? fetch : upload, overwrite: false });
  }

  if (report && importing.variables) {
    const { run } = importing.variables;
    return (
      <Dialog key="report" title="What was imported" onClose={onClose}>
        <ImportReport
          report={report}
          busy={importing.isPending}
          onOverwrite={() => importing.mutate({ run, overwrite: true })}
          onClose={onClose}
        />
      </Dialog>
    );
  }
  const button = (
    <Button type="submit" look="primary" busy={importing.isPending}>
      Import
    </Button>
  );
  return (
    <Dialog title={again ? `Import ${again.name} again` : "Import skills"} onClose={onClose}>
      <Form onSubmit={submit} error={importing.error} buttons={button}>
        <ViewSwitch label="From" value={origin} choices={ORIGINS} onChange={setOrigin} />
        {origin === "git" ? (
          <GitFields
            again={again}
            hint="Or a link to a folder on GitHub, or the full path of a folder on the server."
          />
        ) : (
          <Field label="Folder" hint="Only the files of its skills are sent, without .env files.">
            <input
              type="file"
              required
              className="control file:mr-2 file:font-medium"
              {...{ webkitdirectory: "" }}
              onChange={(event) => setChosen([...(event.target.files ?? [])])}
            />
          </Field>
        )}
        <p className="text-muted">
          Each folder with a SKILL.md becomes a skill. Agents follow a skill and run its scripts, so read it before you
          attach it.
        </p>
      </Form>
    </Dialog>
  );
}

import { Link } from "@tanstack/react-router";
import { Only } from "@/api/rights";
import { BookOpen, Download, Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "@/design/Button";
import { Page } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { counted } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { ImportDialog } from "./ImportDialog";
import { NewSkillDialog } from "./NewSkillDialog";
import { useSkills, type Skill } from "./skillsApi";

const FILTER_FROM = 10;

export default function SkillsPage() {
  const skills = useSkills();
  const [dialog, setDialog] = useState<"new" | "import">();
  const [text, setText] = useState("");
  const close = () => setDialog(undefined);
  const actions = (
    <>
      <Button icon={Download} onClick={() => setDialog("import")}>
        Import
      </Button>
      <Only least="admin">
        <Button look="primary" icon={Plus} onClick={() => setDialog("new")}>
          New skill
        </Button>
      </Only>
    </>
  );
  const filter = (text || (skills.data?.length ?? 0) >= FILTER_FROM) && (
    <input
      type="search"
      aria-label="Filter skills"
      placeholder="Filter…"
      className="control md:max-w-64"
      value={text}
      onChange={(event) => setText(event.target.value)}
    />
  );
  const matches = (skill: Skill) => `${skill.name} ${skill.description}`.toLowerCase().includes(text.toLowerCase());
  return (
    <Page title="Skills" actions={actions} toolbar={filter}>
      <div className="card">
        <Loaded query={skills}>
          {(all) => (
            <div className="divide-y">
              <ul className="divide-y empty:hidden">
                {all.filter(matches).map((skill) => (
                  <SkillRow key={skill.id} skill={skill} />
                ))}
              </ul>
              {!all.some(matches) && <Empty icon={BookOpen} title="No skill matches" />}
              {all.length === 1 && (
                <Empty icon={BookOpen} title="You have no skills of your own yet">
                  A skill teaches agents how to do one job. Write one, or import some from a folder or a git repository.
                </Empty>
              )}
            </div>
          )}
        </Loaded>
      </div>
      {dialog === "new" && <NewSkillDialog onClose={close} />}
      {dialog === "import" && <ImportDialog onClose={close} />}
    </Page>
  );
}

function SkillRow({ skill }: { skill: Skill }) {
  const users = skill.attachedAgentCount ? counted(skill.attachedAgentCount, "agent") : "No agents";
  return (
    <li>
      <Link to={usePaths().skill(skill.id)} className="row py-2 hover:bg-hover">
        <BookOpen size={14} className="shrink-0 text-muted" />
        <span className="min-w-0 flex-1">
          <span className="block truncate font-medium">{skill.name}</span>
          <span className="block truncate text-xs text-muted">{skill.description}</span>
        </span>
        <span className="shrink-0 text-xs text-muted">{skill.editable ? users : "Built in"}</span>
      </Link>
    </li>
  );
}

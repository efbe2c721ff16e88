import { useNavigate } from "@tanstack/react-router";
import { Ellipsis, RefreshCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { useMay } from "@/api/rights";
import { IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Menu, MenuItem } from "@/design/Menu";
import { Page } from "@/design/Page";
import { Loaded } from "@/design/States";
import { counted } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { usePathId, useUrlState } from "@/lib/url";
import { FilePane } from "./FilePane";
import { FileTree } from "./FileTree";
import { ImportDialog } from "./ImportDialog";
import { SkillFacts } from "./SkillFacts";
import { deleteSkill, ENTRY, useSkill, type SkillDetail } from "./skillsApi";

export default function SkillPage() {
  const query = useSkill(usePathId());
  const paths = usePaths();
  const [url, setUrl] = useUrlState<"file">();
  const path = url.file ?? ENTRY;
  const show = (file: string) => setUrl({ file: file === ENTRY ? "" : file });
  return (
    <Page
      title={query.data?.name ?? "Skill"}
      up={{ label: "Skills", to: paths.skills }}
      actions={query.data?.editable && <SkillActions skill={query.data} />}
    >
      <Loaded query={query}>
        {(skill) => (
          <>
            <div className="space-y-3">
              <p className="text-base wrap-anywhere">{skill.description}</p>
              <SkillFacts skill={skill} />
            </div>
            <div className="grid items-start gap-4 md:grid-cols-[13rem_minmax(0,1fr)]">
              <FileTree skill={skill} shown={path} onShow={show} />
              <FilePane key={path} skill={skill} path={path} onShow={show} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function SkillActions({ skill }: { skill: SkillDetail }) {
  const may = useMay();
  const [dialog, setDialog] = useState<"import" | "delete">();
  const close = () => setDialog(undefined);
  const navigate = useNavigate();
  const paths = usePaths();
  const remove = useAction(() => deleteSkill(skill), {
    done: "The skill is deleted",
    onDone: () => void navigate({ to: paths.skills, ignoreBlocker: true }),
  });
  if (!may("admin")) return null;
  return (
    <>
      <Menu trigger={<IconButton label="More actions" icon={Ellipsis} />}>
        {skill.sourceType !== "app" && may(skill.sourceType === "upload" ? "admin" : "instance_owner") && (
          <MenuItem icon={RefreshCw} onSelect={() => setDialog("import")}>
            Import again
          </MenuItem>
        )}
        <MenuItem icon={Trash2} onSelect={() => setDialog("delete")}>
          Delete skill
        </MenuItem>
      </Menu>
      {dialog === "import" && <ImportDialog again={skill} onClose={close} />}
      {dialog === "delete" && (
        <Confirm
          title={`Delete ${skill.name}?`}
          action="Delete skill"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={close}
        >
          This cannot be undone.
          {skill.attachedAgentCount > 0 && ` ${counted(skill.attachedAgentCount, "agent")} will lose it.`}
        </Confirm>
      )}
    </>
  );
}

import { FileTerminal, FileText, Folder, Plus } from "lucide-react";
import { useState } from "react";
import { Only } from "@/api/rights";
import { IconButton } from "@/design/Button";
import { Section } from "@/design/Page";
import { treeRows } from "./folders";
import { PathDialog } from "./PathDialog";
import { changeFiles, type Skill } from "./skillsApi";

type Props = { skill: Skill; shown: string; onShow: (path: string) => void };

const LINE = "flex h-9 w-full items-center gap-1.5 rounded-md pr-2 text-left text-muted md:h-7";

export function FileTree({ skill, shown, onShow }: Props) {
  const [adding, setAdding] = useState(false);
  const executable = new Set(skill.fileInventory.filter((file) => file.executable).map((file) => file.path));
  const add = skill.editable && (
    <Only least="admin">
      <IconButton label="New file" icon={Plus} onClick={() => setAdding(true)} />
    </Only>
  );
  return (
    <Section title="Files" aside={add}>
      <ul className="max-h-52 overflow-y-auto md:max-h-[70vh]">
        {treeRows(skill.fileInventory.map((file) => file.path)).map(({ path, name, depth, isFolder }) => {
          const Icon = isFolder ? Folder : executable.has(path) ? FileTerminal : FileText;
          const style = { paddingLeft: 8 + 14 * depth };
          const label = (
            <>
              <Icon size={14} className="shrink-0" />
              <span className="truncate">{name}</span>
            </>
          );
          return (
            <li key={path} title={path}>
              {isFolder ? (
                <span className={LINE} style={style}>
                  {label}
                </span>
              ) : (
                <button
                  type="button"
                  aria-label={path}
                  aria-current={path === shown}
                  className={`${LINE} hover:text-ink aria-[current=true]:bg-hover aria-[current=true]:text-ink`}
                  style={style}
                  onClick={() => onShow(path)}
                >
                  {label}
                </button>
              )}
            </li>
          );
        })}
      </ul>
      {adding && (
        <PathDialog
          title="New file"
          action="Add file"
          taken={skill.fileInventory.map((file) => file.path)}
          save={(path) => changeFiles(skill, { path, content: "" })}
          onSaved={onShow}
          onClose={() => setAdding(false)}
        />
      )}
    </Section>
  );
}

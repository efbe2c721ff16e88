import { Download, Ellipsis, FileDigit, Pencil, TextCursorInput, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { Only } from "@/api/rights";
import { Button, IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Markdown } from "@/design/Markdown";
import { Menu, MenuItem } from "@/design/Menu";
import { Empty, Loaded } from "@/design/States";
import { FileEditor } from "./FileEditor";
import { PathDialog } from "./PathDialog";
import { changeFiles, ENTRY, useSkillFile, type Skill, type SkillFile } from "./skillsApi";

// Rendering more Markdown would freeze the page, and a save must fit in one request.
const MAX_RENDERED = 100_000;
const MAX_EDITED = 500_000;
const FRONT_MATTER = /^---\n([^]*?)\n---[ \t]*(?:\n|$)/;

type Props = { skill: Skill; path: string; onShow: (path: string) => void };

export function FilePane({ skill, path, onShow }: Props) {
  const query = useSkillFile(skill, path);
  // The file as it was when editing began. The editor outlives a change or a deletion by someone else.
  const [editing, setEditing] = useState<SkillFile>();
  const file = query.error ? undefined : query.data;
  const stopEditing = async () => {
    await query.refetch();
    setEditing(undefined);
  };
  return (
    <section aria-label={path} className="card min-w-0">
      <div className="flex min-h-11 items-center gap-2 border-b pr-1.5 pl-3 md:min-h-10">
        <h2 className="min-w-0 flex-1 truncate font-mono text-xs">{path}</h2>
        {file && !editing && (
          <>
            {file.editable && file.content.length <= MAX_EDITED && (
              <Only least="admin">
                <Button icon={Pencil} onClick={() => setEditing(file)}>
                  Edit
                </Button>
              </Only>
            )}
            <FileActions skill={skill} file={file} onShow={onShow} />
          </>
        )}
      </div>
      <div className="p-3 md:p-4">
        {editing ? (
          <FileEditor skill={skill} opened={editing} onClose={stopEditing} />
        ) : (
          <Loaded query={query}>{(loaded) => <Content file={loaded} />}</Loaded>
        )}
      </div>
    </section>
  );
}

function Content({ file: { content, encoding, markdown } }: { file: SkillFile }) {
  if (encoding === "base64") return <Empty icon={FileDigit} title="This file is not text" />;
  if (!content) return <p className="text-muted">This file is empty.</p>;
  const look = "font-mono text-xs wrap-anywhere whitespace-pre-wrap";
  if (!markdown || content.length > MAX_RENDERED) return <pre className={look}>{content}</pre>;
  const [opening = "", fields] = FRONT_MATTER.exec(content) ?? [];
  return (
    <div className="space-y-3">
      {fields && <pre className={`${look} rounded-md bg-sunken p-3 text-muted`}>{fields}</pre>}
      <Markdown>{content.slice(opening.length)}</Markdown>
    </div>
  );
}

function download({ path, content, encoding }: SkillFile) {
  const data = encoding === "base64" ? Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0)) : content;
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: path.split("/").pop() }).click();
  URL.revokeObjectURL(href);
}

function FileActions({ skill, file, onShow }: { skill: Skill; file: SkillFile; onShow: Props["onShow"] }) {
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const close = () => setDialog(undefined);
  const { path, content, encoding, executable } = file;
  const removal = { path, content: null, baseDigest: file.digest };
  const remove = useAction(() => changeFiles(skill, removal), { onDone: () => onShow(ENTRY) });
  return (
    <>
      <Menu trigger={<IconButton label="File actions" icon={Ellipsis} />}>
        <MenuItem icon={Download} onSelect={() => download(file)}>
          Download
        </MenuItem>
        {skill.editable && path !== ENTRY && (
          <Only least="admin">
            {content.length <= MAX_EDITED && (
              <MenuItem icon={TextCursorInput} onSelect={() => setDialog("rename")}>
                Rename
              </MenuItem>
            )}
            <MenuItem icon={Trash2} onSelect={() => setDialog("delete")}>
              Delete file
            </MenuItem>
          </Only>
        )}
      </Menu>
      {dialog === "rename" && (
        <PathDialog
          title={`Rename ${path}`}
          action="Rename"
          start={path}
          taken={skill.fileInventory.map((each) => each.path)}
          save={(to) => changeFiles(skill, removal, { path: to, content, encoding, executable })}
          onSaved={onShow}
          onClose={close}
        />
      )}
      {dialog === "delete" && (
        <Confirm
          title={`Delete ${path}?`}
          action="Delete file"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={close}
        >
          This cannot be undone.
        </Confirm>
      )}
    </>
  );
}

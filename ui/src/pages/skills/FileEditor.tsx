import { useState } from "react";
import { useAction } from "@/api/actions";
import { ApiError } from "@/api/client";
import { Button } from "@/design/Button";
import { Checkbox, Form } from "@/design/Form";
import { changeFiles, ENTRY, readFile, type Skill, type SkillFile } from "./skillsApi";

type Props = { skill: Skill; opened: SkillFile; onClose: () => Promise<void> };

export function FileEditor({ skill, opened, onClose }: Props) {
  const { path } = opened;
  const [text, setText] = useState(opened.content);
  const [executable, setExecutable] = useState(opened.executable);
  // What someone else made of the file meanwhile: null if they deleted it. Saving again replaces that.
  const [theirs, setTheirs] = useState<SkillFile | null>();
  const base = theirs === undefined ? opened : theirs;

  async function attempt() {
    try {
      await changeFiles(skill, { path, content: text, baseDigest: base?.digest ?? null, executable });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      const now = await readFile(skill, path).catch((failure: unknown) => {
        if (failure instanceof ApiError && failure.status === 404) return null;
        throw failure;
      });
      // The file is as it was, so the conflict is another, such as a name that is taken.
      if (now?.digest === base?.digest) throw error;
      setTheirs(now);
      throw new Error(`Not saved: someone ${now ? "changed" : "deleted"} this file while you were editing it.`, {
        cause: error,
      });
    }
    await onClose();
  }

  const save = useAction(attempt, { inline: true, done: "Saved. It applies from each agent's next run" });
  const buttons = (
    <>
      <Button onClick={() => void onClose()}>{text === opened.content ? "Cancel" : "Discard"}</Button>
      <Button type="submit" look={theirs === undefined ? "primary" : "danger"} busy={save.isPending}>
        {theirs === undefined ? "Save" : "Save mine instead"}
      </Button>
    </>
  );
  return (
    <Form onSubmit={() => save.mutate()} error={save.error} buttons={buttons} guarded>
      <textarea
        aria-label={`Text of ${path}`}
        className="control font-mono md:text-xs"
        rows={theirs ? 8 : 20}
        autoFocus
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {path !== ENTRY && (
        <Checkbox label="Executable" checked={executable} onChange={(event) => setExecutable(event.target.checked)} />
      )}
      {theirs && (
        <label className="block space-y-1">
          <span className="block font-medium">Their version</span>
          <textarea className="control bg-sunken font-mono md:text-xs" rows={8} readOnly value={theirs.content} />
        </label>
      )}
    </Form>
  );
}

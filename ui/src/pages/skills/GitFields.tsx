import { Field } from "@/design/Form";
import type { Skill } from "./skillsApi";

export function GitFields({ hint, again }: { hint: string; again?: Skill }) {
  const plain = { className: "control", autoCapitalize: "none", spellCheck: false };
  return (
    <>
      <Field label="Address" hint={hint}>
        <input name="source" required autoFocus defaultValue={again?.sourceLocator ?? ""} {...plain} />
      </Field>
      <div className="grid gap-4 md:grid-cols-2">
        <Field label="Branch, tag or commit">
          <input name="ref" placeholder="The default branch" defaultValue={again?.sourceRef ?? ""} {...plain} />
        </Field>
        <Field label="Subfolder">
          <input name="path" placeholder="All of it" defaultValue={again?.sourcePath ?? ""} {...plain} />
        </Field>
      </div>
    </>
  );
}

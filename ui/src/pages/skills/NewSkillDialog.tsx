import { useNavigate } from "@tanstack/react-router";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { Field, type Values } from "@/design/Form";
import { EditDialog } from "@/domain/EditDialog";
import { usePaths } from "@/lib/paths";

export function NewSkillDialog({ onClose }: { onClose: () => void }) {
  const companyId = useCompany().id;
  const navigate = useNavigate();
  const paths = usePaths();

  async function save(values: Values, idempotencyKey: string) {
    const body = {
      name: values.text("name"),
      description: values.text("description"),
      markdown: values.optional("markdown"),
      idempotencyKey,
    };
    const skill = await ok(api.POST("/api/companies/{companyId}/skills", { params: { path: { companyId } }, body }));
    await navigate({ to: paths.skill(skill.id) });
  }

  return (
    <EditDialog noun="skill" save={save} onClose={onClose}>
      <Field label="Name">
        <input name="name" className="control" required maxLength={64} placeholder="release-notes" />
      </Field>
      <Field label="When to use it" hint="An agent reads only this to decide whether it needs the skill.">
        <textarea name="description" className="control" required rows={2} maxLength={1024} />
      </Field>
      <Field label="Instructions" hint="Markdown. You can add scripts and other files afterwards.">
        <textarea name="markdown" className="control" rows={8} maxLength={500_000} />
      </Field>
    </EditDialog>
  );
}

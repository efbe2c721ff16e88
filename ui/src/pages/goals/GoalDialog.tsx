import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import type { Agent, Goal } from "@/api/types";
import { Field, Select, type Values } from "@/design/Form";
import { EditDialog } from "@/domain/EditDialog";
import { editsTo } from "@/lib/edits";
import { choicesOf } from "@/lib/words";

const LEVELS: Goal["level"][] = ["company", "team", "agent", "task"];
const STATUSES: Goal["status"][] = ["planned", "active", "achieved", "cancelled"];

type Props = { goal?: Goal; parentId?: string; goals: Goal[]; owners: Agent[]; onClose: () => void };

export function GoalDialog({ goal, parentId, goals, owners, onClose }: Props) {
  const companyId = useCompany().id;
  const params = { path: { goalId: goal?.id ?? "" } };

  function save(values: Values, idempotencyKey: string) {
    const body = {
      title: values.text("title"),
      description: values.optional("description"),
      level: values.text("level") as Goal["level"],
      status: values.text("status") as Goal["status"],
      parentId: values.optional("parentId"),
      ownerAgentId: values.optional("ownerAgentId"),
    };
    if (goal) return ok(api.PATCH("/api/goals/{goalId}", { params, body: editsTo(goal, body) }));
    return ok(
      api.POST("/api/companies/{companyId}/goals", {
        params: { path: { companyId } },
        body: { ...body, idempotencyKey },
      }),
    );
  }

  const remove = goal && (() => ok(api.DELETE("/api/goals/{goalId}", { params })));
  const parents = goals.filter((each) => each.id !== goal?.id).map((each) => ({ value: each.id, label: each.title }));
  return (
    <EditDialog noun="goal" save={save} remove={remove} onClose={onClose}>
      <Field label="Title">
        <input name="title" className="control" required maxLength={500} defaultValue={goal?.title} />
      </Field>
      <Field label="Description">
        <textarea
          name="description"
          className="control"
          rows={3}
          maxLength={100_000}
          defaultValue={goal?.description ?? ""}
        />
      </Field>
      <div className="grid grid-cols-2 gap-4">
        <Field label="Part of">
          <Select name="parentId" none="Nothing" choices={parents} defaultValue={goal?.parentId ?? parentId} />
        </Field>
        <Field label="Owner">
          <Select
            name="ownerAgentId"
            none="The board"
            choices={owners.map(({ id, name }) => ({ value: id, label: name }))}
            defaultValue={goal?.ownerAgentId ?? ""}
          />
        </Field>
        <Field label="Level">
          <Select
            name="level"
            choices={choicesOf(LEVELS)}
            defaultValue={goal?.level ?? (parentId ? "team" : "company")}
          />
        </Field>
        <Field label="Status">
          <Select name="status" choices={choicesOf(STATUSES)} defaultValue={goal?.status ?? "active"} />
        </Field>
      </div>
    </EditDialog>
  );
}

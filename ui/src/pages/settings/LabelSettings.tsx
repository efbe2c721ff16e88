import { Link } from "@tanstack/react-router";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { Only } from "@/api/rights";
import type { Label } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Field, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { LabelDot } from "../labels/LabelChips";
import { MAX_NAME_CHARS, nextColor, useLabels } from "../labels/queries";

type Draft = Pick<Label, "name" | "color"> & { id?: string };

export function LabelSettings() {
  const query = useLabels();
  const paths = usePaths();
  const [editing, setEditing] = useState<Draft>();
  const [deleting, setDeleting] = useState<Label>();
  const remove = useAction(
    (labelId: string) => ok(api.DELETE("/api/labels/{labelId}", { params: { path: { labelId } } })),
    { onDone: () => setDeleting(undefined) },
  );
  const add = () => setEditing({ name: "", color: nextColor(query.data) });
  return (
    <Section
      title="Labels"
      aside={
        <Button icon={Plus} onClick={add}>
          New label
        </Button>
      }
    >
      <Loaded query={query}>
        {(labels) => (
          <ul className="card max-h-96 divide-y overflow-y-auto">
            {labels.map((label) => (
              <li key={label.id} className="row py-0.5 pr-1.5">
                <LabelDot color={label.color} />
                <Link to={paths.tasks} search={{ labelId: label.id }} className="link mr-auto truncate">
                  {label.name}
                </Link>
                <IconButton label={`Edit ${label.name}`} icon={Pencil} onClick={() => setEditing(label)} />
                <Only least="admin">
                  <IconButton label={`Delete ${label.name}`} icon={Trash2} onClick={() => setDeleting(label)} />
                </Only>
              </li>
            ))}
            {!labels.length && <li className="row text-muted">No labels yet. They group tasks across projects.</li>}
          </ul>
        )}
      </Loaded>
      {editing && <LabelDialog label={editing} onClose={() => setEditing(undefined)} />}
      {deleting && (
        <Confirm
          title={`Delete “${deleting.name}”?`}
          action="Delete label"
          busy={remove.isPending}
          onConfirm={() => remove.mutate(deleting.id)}
          onClose={() => setDeleting(undefined)}
        >
          It comes off every task that has it. This cannot be undone.
        </Confirm>
      )}
    </Section>
  );
}

function LabelDialog({ label, onClose }: { label: Draft; onClose: () => void }) {
  const companyId = useCompany().id;
  function save(values: Values, idempotencyKey: string) {
    const body = { name: values.text("name"), color: values.text("color") };
    if (label.id) return ok(api.PATCH("/api/labels/{labelId}", { params: { path: { labelId: label.id } }, body }));
    const params = { path: { companyId } };
    return ok(api.POST("/api/companies/{companyId}/labels", { params, body: { ...body, idempotencyKey } }));
  }
  return (
    <FormDialog title={label.id ? "Edit label" : "New label"} action="Save label" save={save} onClose={onClose}>
      <div className="grid grid-cols-[1fr_4rem] gap-3">
        <Field label="Name">
          <input name="name" className="control" required maxLength={MAX_NAME_CHARS} defaultValue={label.name} />
        </Field>
        <Field label="Colour">
          <input name="color" type="color" className="control h-9 p-1! md:h-8" defaultValue={label.color} />
        </Field>
      </div>
    </FormDialog>
  );
}

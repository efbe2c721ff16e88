import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import type { WorkProduct } from "@/api/types";
import { Button } from "@/design/Button";
import { Field, Select, type Values } from "@/design/Form";
import { FormDialog } from "@/design/FormDialog";
import { editsTo } from "@/lib/edits";
import { choicesOf } from "@/lib/words";
import { PRODUCT_TONES, PRODUCT_TYPES } from "./rows";

type Props = { issueId: string; /** Absent for a new one. */ product?: WorkProduct; onClose: () => void };

export default function ProductDialog({ issueId, product, onClose }: Props) {
  const params = { path: { workProductId: product?.id ?? "" } };
  const remove = useAction(() => ok(api.DELETE("/api/work-products/{workProductId}", { params })), {
    done: "Link removed",
    onDone: onClose,
  });

  function save(values: Values, idempotencyKey: string) {
    const fields = {
      title: values.text("title"),
      url: values.optional("url"),
      type: values.text("type") as WorkProduct["type"],
      status: values.text("status") as WorkProduct["status"],
    };
    if (product) return ok(api.PATCH("/api/work-products/{workProductId}", { params, body: editsTo(product, fields) }));
    const body = { ...fields, provider: "custom", idempotencyKey };
    return ok(api.POST("/api/issues/{issueId}/work-products", { params: { path: { issueId } }, body }));
  }

  return (
    <FormDialog
      title={product ? "Edit link" : "Add link"}
      action="Save link"
      save={save}
      onClose={onClose}
      otherButton={
        product && (
          <Button look="danger" className="mr-auto" busy={remove.isPending} onClick={() => remove.mutate()}>
            Remove
          </Button>
        )
      }
    >
      <Field label="Title">
        <input name="title" className="control" required maxLength={500} defaultValue={product?.title} />
      </Field>
      <Field label="Address">
        <input
          name="url"
          type="url"
          className="control"
          placeholder="https://"
          required={!product}
          maxLength={2000}
          defaultValue={product?.url ?? ""}
        />
      </Field>
      <div className="grid grid-cols-2 gap-3">
        <Field label="Kind">
          <Select name="type" choices={PRODUCT_TYPES} defaultValue={product?.type ?? "artifact"} />
        </Field>
        <Field label="Status">
          <Select
            name="status"
            choices={choicesOf(Object.keys(PRODUCT_TONES))}
            defaultValue={product?.status ?? "active"}
          />
        </Field>
      </div>
    </FormDialog>
  );
}

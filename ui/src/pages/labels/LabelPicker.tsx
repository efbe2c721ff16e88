import { Tag } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { cache } from "@/api/cache";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import type { Label } from "@/api/types";
import { Button, type Look } from "@/design/Button";
import { Picker } from "@/design/Picker";
import { LabelChips, LabelDot } from "./LabelChips";
import { nextColor, useLabels } from "./queries";

type Props = { value: Label[]; onChange: (labels: Label[]) => void; look?: Look; shortcut?: string };

/** Several labels. Typing a name that no label has offers to make it. */
export function LabelPicker({ value, onChange, look, shortcut }: Props) {
  const companyId = useCompany().id;
  const [opened, setOpened] = useState(false);
  const labels = useLabels(opened).data;
  const create = useAction(
    (name: string) => {
      const body = { name, color: nextColor(labels) };
      return ok(api.POST("/api/companies/{companyId}/labels", { params: { path: { companyId } }, body }));
    },
    {
      onDone(label) {
        cache.setQueryData<Label[]>([companyId, "labels"], (all) => all && [...without(all, label.id), label]);
        onChange([...value, label]);
      },
    },
  );

  function toggle(id: string) {
    const others = without(value, id);
    onChange(others.length < value.length ? others : [...value, labels!.find((label) => label.id === id)!]);
  }

  return (
    <Picker
      label="Labels"
      multiple
      choices={labelChoices(labels)}
      chosen={value.map((label) => label.id)}
      onPick={toggle}
      onCreate={labels && create.mutate}
      empty={labels ? "Type a name to make a label." : "Loading…"}
      trigger={
        <Button
          look={look}
          icon={value.length ? undefined : Tag}
          aria-label={value.length ? `Labels: ${value.map((label) => label.name).join(", ")}` : "Labels: No labels"}
          aria-keyshortcuts={shortcut}
          title={shortcut && `Labels (${shortcut.toUpperCase()})`}
          onClick={() => setOpened(true)}
          className="h-auto! min-h-9 max-w-full py-0.5 text-muted md:min-h-7"
        >
          {value.length ? <LabelChips labels={value} className="flex-wrap" /> : "No labels"}
        </Button>
      }
    />
  );
}

export function labelChoices(labels: Label[] = []) {
  return labels.map(({ id, name, color }) => ({ value: id, label: name, icon: <LabelDot color={color} /> }));
}

function without(labels: Label[], id: string) {
  return labels.filter((label) => label.id !== id);
}

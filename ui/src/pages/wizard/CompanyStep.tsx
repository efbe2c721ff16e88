import { useNavigate } from "@tanstack/react-router";
import { Play } from "lucide-react";
import { useAction } from "@/api/actions";
import type { Company } from "@/api/types";
import { Button } from "@/design/Button";
import { Field, Form, type Values } from "@/design/Form";
import { pathsOf } from "@/lib/paths";
import { saveCompany, startSample } from "./saving";
import { Starters } from "./Starters";

type Props = { draftKey: string; name?: string; goal?: string; onDone: (company: Company, goal: string) => void };

export function CompanyStep({ draftKey, name, goal, onDone }: Props) {
  const navigate = useNavigate();
  const save = useAction(
    async (values: Values) =>
      onDone(await saveCompany(draftKey, values.text("name"), values.text("goal")), values.text("goal")),
    { inline: true },
  );
  const sample = useAction(startSample, { onDone: (company) => void navigate({ to: pathsOf(company).home }) });
  const next = (
    <Button type="submit" look="primary" busy={save.isPending}>
      Continue
    </Button>
  );
  return (
    <>
      <Form onSubmit={save.mutate} error={save.error} buttons={next}>
        <Field label="Company name">
          <input
            name="name"
            className="control"
            required
            maxLength={200}
            autoComplete="off"
            placeholder="Acme"
            defaultValue={name}
          />
        </Field>
        <Field label="Goal" hint="Every agent is told this, and every task leads back to it.">
          <input
            name="goal"
            className="control"
            required
            maxLength={500}
            autoComplete="off"
            placeholder="Launch a notes app that people pay for"
            defaultValue={goal}
          />
        </Field>
      </Form>
      <div className="mt-8 flex flex-wrap items-center gap-3 border-t pt-6">
        <div className="min-w-56 flex-1">
          <p className="font-medium">Just looking?</p>
          <p className="text-muted">Watch scripted agents at work. It needs no model and costs nothing.</p>
        </div>
        <Button icon={Play} busy={sample.isPending} onClick={() => sample.mutate()}>
          Run the sample company
        </Button>
      </div>
      <Starters />
    </>
  );
}

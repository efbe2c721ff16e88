import { useNavigate } from "@tanstack/react-router";
import { useAction } from "@/api/actions";
import type { Agent, Company } from "@/api/types";
import { Button } from "@/design/Button";
import { Field, Form, type Values } from "@/design/Form";
import { pathsOf } from "@/lib/paths";
import { SOURCE_INPUT } from "@/pages/workspace/source";
import { saveProject, startTask } from "./saving";

type Props = { draftKey: string; company: Company; agent: Agent; onBack: () => void };

export function TaskStep({ draftKey, company, agent, onBack }: Props) {
  const navigate = useNavigate();
  const paths = pathsOf(company);
  const start = useAction(
    async (values: Values) => {
      const code = values.optional("code");
      const projectId = code && (await saveProject(draftKey, company.id, code)).id;
      const fields = { title: values.text("title"), description: values.optional("description"), projectId };
      const { task, run } = await startTask(draftKey, agent, fields);
      await navigate({ to: run ? paths.run(run.id) : paths.task(task.identifier), replace: true });
    },
    { inline: true },
  );
  const buttons = (
    <>
      <Button onClick={onBack}>Back</Button>
      <Button type="submit" look="primary" busy={start.isPending}>
        Start the task
      </Button>
    </>
  );
  return (
    <Form onSubmit={start.mutate} error={start.error} buttons={buttons}>
      <Field label="Task">
        <input
          name="title"
          className="control"
          required
          maxLength={500}
          autoComplete="off"
          placeholder="Draft a plan for reaching the goal"
        />
      </Field>
      <Field label="Details" hint={`Optional. What should ${agent.name} know, and what does done look like?`}>
        <textarea name="description" className="control" rows={5} maxLength={100_000} />
      </Field>
      <Field
        label="Code"
        hint="Optional. A folder on the server's machine, or a git address. In a repository the work is done on a branch of its own, and is merged only when you approve."
      >
        <input name="code" {...SOURCE_INPUT} />
      </Field>
    </Form>
  );
}

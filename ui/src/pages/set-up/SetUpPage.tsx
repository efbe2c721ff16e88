import { Link, useNavigate } from "@tanstack/react-router";
import { CircleCheck, Lock } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useCompany } from "@/api/company";
import { useLiveQuery } from "@/api/queries";
import { useMay } from "@/api/rights";
import { Button, buttonClass } from "@/design/Button";
import { Form, type Values } from "@/design/Form";
import { Options } from "@/design/Options";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { someOf } from "@/domain/tally";
import { usePaths } from "@/lib/paths";
import { useAdapters, type Adapter } from "../agent/adapters";
import { useFirstFound } from "../agent/Presence";
import { Executables } from "../packages/Executables";
import { AllAgents } from "./AllAgents";
import { choiceFor, mostSuggested, NOTHING, type ForAll, type SetUp, type Typed } from "./choices";
import { EachAgent } from "./EachAgent";
import { chosenValues, Inputs } from "./Inputs";
import { chosenFolders, Workspaces } from "./Workspaces";

const FIRST_BUDGET = "20";

const VERDICTS = [
  { value: "accept", label: "Accept them", note: "I have read them, and they may run on the server's machine." },
  { value: "drop", label: "Drop them", note: "Go without. You can add your own later." },
];

export default function SetUpPage() {
  return (
    <Page title="Set up">
      <div className="long-form mx-auto max-w-2xl">
        {useMay()("instance_owner") ? (
          <Waiting />
        ) : (
          <Empty icon={Lock} title="An owner of the server does this">
            The set-up decides what runs on the server's machine. Ask one of them to open this page.
          </Empty>
        )}
      </div>
    </Page>
  );
}

function Waiting() {
  const adapters = useAdapters();
  const setUp = useLiveQuery(
    ["set-up"],
    (path) => ok(api.GET("/api/companies/{companyId}/set-up", { params: { path } })),
    { on: ["company", "agent", "project", "routine"] },
  );
  const home = (
    <Link to={usePaths().home} className={buttonClass()}>
      Go home
    </Link>
  );
  if (setUp.data?.isNeeded === false)
    return <Empty icon={CircleCheck} title="Nothing is waiting to be set up" action={home} />;
  return (
    <Loaded query={setUp}>
      {(data) => <Loaded query={adapters}>{(all) => <SetUpForm setUp={data} adapters={all} />}</Loaded>}
    </Loaded>
  );
}

function SetUpForm({ setUp, adapters }: { setUp: SetUp; adapters: Adapter[] }) {
  const { agents, inputs, workspaces, commands, commandsDigest, routines } = setUp;
  const companyId = useCompany().id;
  const paths = usePaths();
  const navigate = useNavigate();
  const found = useFirstFound(companyId, adapters);
  const [chosen, setChosen] = useState<Partial<ForAll>>({});
  const all: ForAll = {
    ...NOTHING,
    runtime: mostSuggested(agents) ?? found ?? adapters[0]!.type,
    budget: agents.some((agent) => agent.budgetMonthlyCents === null) ? FIRST_BUDGET : "",
    keepsRuntimes: true,
    keepsBudgets: true,
    ...chosen,
  };
  const [own, setOwn] = useState<Record<string, Typed>>({});
  // By digest: if another import adds commands while this is open, the person is asked again.
  const [verdicts, setVerdicts] = useState<Record<string, string>>({});
  const verdict = verdicts[commandsDigest];

  const save = useAction(
    async (values: Values) => {
      const body = {
        agents: Object.fromEntries(agents.map((agent) => [agent.id, choiceFor(agent, all, own[agent.id])])),
        workspaces: chosenFolders(workspaces, values),
        ...chosenValues(inputs, values),
        acceptCommands: verdict === "accept" ? commandsDigest : null,
        dropCommands: verdict === "drop",
      };
      await ok(api.POST("/api/companies/{companyId}/set-up", { params: { path: { companyId } }, body }));
      await navigate({ to: paths.home });
    },
    { inline: true, done: "The company is set up" },
  );
  const button = (
    <Button type="submit" look="primary" busy={save.isPending}>
      Set up and start
    </Button>
  );
  return (
    <Form guarded onSubmit={save.mutate} error={save.error} buttons={button}>
      <div
        className="space-y-7"
        onKeyDown={(event) => {
          // This form starts agents and spends money, so Enter in one of its fields does not send it.
          const isOwnField = event.target instanceof HTMLInputElement && event.currentTarget.contains(event.target);
          if (event.key === "Enter" && isOwnField) event.preventDefault();
        }}
      >
        <p className="text-base wrap-anywhere text-muted">
          Nothing that was imported starts until you finish this.
          {routines.length > 0 && ` Routines wait too: ${someOf(routines)}.`}
        </p>
        {agents.length > 0 && (
          <>
            <AllAgents {...{ agents, adapters, all }} onChange={(change) => setChosen({ ...chosen, ...change })} />
            <EachAgent {...{ agents, adapters, all, own }} onChange={(id, typed) => setOwn({ ...own, [id]: typed })} />
          </>
        )}
        {inputs.length > 0 && <Inputs inputs={inputs} />}
        {workspaces.length > 0 && <Workspaces workspaces={workspaces} />}
        {commands.length > 0 && (
          <Section title="Commands">
            <div className="card space-y-4 p-4">
              <Executables executables={commands} />
              <Options
                legend="These came with the package"
                options={VERDICTS}
                value={verdict}
                onChange={(next) => setVerdicts({ [commandsDigest]: next })}
              />
            </div>
          </Section>
        )}
      </div>
    </Form>
  );
}

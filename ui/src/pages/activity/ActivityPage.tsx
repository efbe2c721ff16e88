import { Activity as ActivityIcon } from "lucide-react";
import { useAgents } from "@/api/queries";
import type { Activity } from "@/api/types";
import { Button } from "@/design/Button";
import { Select, type Choice } from "@/design/Form";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { ActivityLine } from "@/domain/ActivityLine";
import { useUrlState } from "@/lib/url";
import { ExportMenu } from "./ExportMenu";
import { useActivity, type ActivityFilter } from "./useActivity";

const KINDS = Object.entries({
  issue: "Tasks",
  heartbeat_run: "Runs",
  escalation: "Settled escalations",
  chain: "Run allowances",
  account_hold: "Rate limits",
  execution_workspace: "Dev servers",
  cost_event: "Costs",
  budget_policy: "Budget changes",
  budget_incident: "Budget warnings and stops",
  model_account: "Model accounts",
  model_price: "Prices",
  plugin: "Plugins",
  tool_server: "Tool servers",
  tool_call: "Tool calls",
  agent: "Agents",
  approval: "Approvals",
  routine: "Routines",
  notification_channel: "Notification channels",
  goal: "Goals",
  project: "Projects",
  company: "The company",
  person: "People",
  invitation: "Invitations",
  request: "Refused requests",
}).map(([value, label]) => ({ value, label }));

const ACTORS = [
  { value: "user", label: "By the board" },
  { value: "agent", label: "By agents" },
  { value: "plugin", label: "By plugins" },
  { value: "system", label: "By Headcount" },
];

const dayOf = (entry: Activity) => new Date(entry.createdAt).toLocaleDateString(undefined, { dateStyle: "full" });

export default function ActivityPage() {
  const [{ entityType, agentId, actorType }, setUrl] = useUrlState<keyof ActivityFilter>();
  const filter = { entityType, agentId, actorType };
  const activity = useActivity(filter);
  const agents = useAgents().data?.map(({ id, name }) => ({ value: id, label: name })) ?? [];

  const select = (field: keyof ActivityFilter, label: string, none: string, choices: Choice[]) => (
    <Select
      aria-label={label}
      className="w-0! flex-1 md:w-auto! md:max-w-48 md:flex-none"
      {...{ none, choices }}
      value={filter[field] ?? ""}
      onChange={(event) => setUrl({ [field]: event.target.value })}
    />
  );
  const toolbar = (
    <>
      {select("entityType", "Kind", "All kinds", KINDS)}
      {select("agentId", "Agent", "Any agent", agents)}
      {select("actorType", "Done by", "Anyone", ACTORS)}
    </>
  );

  return (
    <Page title="Activity" actions={<ExportMenu filter={filter} />} toolbar={toolbar}>
      <Loaded query={activity}>
        {(entries) =>
          entries.length ? (
            [...Map.groupBy(entries, dayOf)].map(([day, ofDay]) => (
              <Section key={day} title={day}>
                <ul className="card divide-y">
                  {ofDay.map((entry) => (
                    <li key={entry.seq} className="row">
                      <ActivityLine entry={entry} />
                    </li>
                  ))}
                </ul>
              </Section>
            ))
          ) : (
            <Empty icon={ActivityIcon} title="Nothing matches these filters" />
          )
        }
      </Loaded>
      {activity.hasNextPage && (
        <Button busy={activity.isFetchingNextPage} onClick={() => void activity.fetchNextPage()}>
          Show earlier
        </Button>
      )}
    </Page>
  );
}

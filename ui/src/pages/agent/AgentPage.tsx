import type { Schemas } from "@/api/types";
import { Page, ViewSwitch } from "@/design/Page";
import { Loaded } from "@/design/States";
import { AgentState } from "@/domain/AgentMarks";
import { usePaths } from "@/lib/paths";
import { usePathId, useUrlState } from "@/lib/url";
import { AgentSkillsView } from "@/pages/skills/AgentSkillsView";
import { AgentToolsView } from "@/pages/tools/AgentToolsView";
import { AgentActions } from "./AgentActions";
import { useAgent } from "./agentApi";
import { Held } from "./Held";
import { HistoryView } from "./HistoryView";
import { InstructionsView } from "./InstructionsView";
import { KeysView } from "./KeysView";
import { OutOfBudget } from "./OutOfBudget";
import { OverviewView } from "./OverviewView";
import { PermissionsView } from "./PermissionsView";
import { ProposedHire } from "./ProposedHire";
import { SessionsView } from "./SessionsView";
import { SettingsView } from "./SettingsView";
import { SpendView } from "./SpendView";
import { UntilTouched } from "@/design/UntilTouched";

type Agent = Schemas["AgentDetail"];

const HISTORY = [
  { value: "", label: "Overview", View: OverviewView },
  { value: "spend", label: "Spend", View: SpendView },
];
const SETUP = [
  { value: "instructions", label: "Instructions", View: InstructionsView },
  { value: "skills", label: "Skills", View: AgentSkillsView },
  { value: "tools", label: "Tools", View: AgentToolsView },
  { value: "sessions", label: "Sessions", View: SessionsView },
  { value: "keys", label: "Keys", View: KeysView },
  { value: "permissions", label: "Permissions", View: PermissionsView },
  { value: "settings", label: "Settings", View: SettingsView },
  { value: "history", label: "History", View: HistoryView },
];

export default function AgentPage() {
  const query = useAgent(usePathId());
  const paths = usePaths();
  const [url, setUrl] = useUrlState<"view">();
  const agent = query.data;
  const gone = agent?.status === "terminated";
  const views = gone ? HISTORY : [...HISTORY, ...SETUP];
  const view = views.find(({ value }) => value === url.view) ?? views[0]!;
  const tabs = agent && (
    <>
      <ViewSwitch label="View" value={view.value} choices={views} onChange={(next) => setUrl({ view: next })} />
      <span className="ml-auto flex max-md:hidden">
        <AgentState agent={agent} />
      </span>
    </>
  );
  return (
    <Page
      title={agent?.name ?? "Agent"}
      up={{ label: "Org", to: paths.org }}
      actions={agent && !gone && agent.status !== "pending_approval" && <AgentActions agent={agent} />}
      toolbar={tabs}
    >
      <Loaded query={query}>
        {(loaded) => (
          <div className="mx-auto max-w-3xl space-y-6">
            <div className="mb-3 md:hidden">
              <AgentState agent={loaded} />
            </div>
            <Standstill agent={loaded} />
            {loaded.escalationId && <Held escalationId={loaded.escalationId} />}
            <UntilTouched key={view.value} version={`${loaded.updatedAt} ${loaded.budgetMonthlyMicros}`}>
              <view.View agent={loaded} />
            </UntilTouched>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

/** Why an agent will not work, where that takes more than a word. */
function Standstill({ agent }: { agent: Agent }) {
  if (agent.status === "pending_approval") return <ProposedHire agentId={agent.id} />;
  return agent.pauseReason === "budget" && <OutOfBudget agentId={agent.id} />;
}

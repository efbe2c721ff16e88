import { Plus, Target } from "lucide-react";
import { useState } from "react";
import { choosable, useAgentLookup, useAgents, useGoals } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Goal } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Page } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { PlanRow, useProgress } from "@/domain/Progress";
import { words } from "@/lib/words";
import { usePlanBudgets } from "../budgets/usePlanBudgets";
import { GoalDialog } from "./GoalDialog";
import { inTreeOrder } from "./tree";

export default function GoalsPage() {
  const goals = useGoals();
  const agents = useAgents().data;
  const agentOf = useAgentLookup();
  const progress = useProgress().data;
  const budgets = usePlanBudgets("goal");
  const [editing, setEditing] = useState<{ goal?: Goal; parentId?: string }>();
  const create = (
    <Only least="member">
      <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
        New goal
      </Button>
    </Only>
  );
  const row = ([goal, depth]: [Goal, number]) => (
    <PlanRow
      key={goal.id}
      icon={Target}
      title={goal.title}
      reached={goal.status === "achieved"}
      facts={[`${words(goal.level)} goal`, words(goal.status), agentOf(goal.ownerAgentId)?.name]}
      depth={depth}
      tally={progress?.get(goal.id)}
      filter={{ goalId: goal.id }}
      onEdit={() => setEditing({ goal })}
      below={budgets.chips(goal.id)}
    >
      {budgets.addButton(goal.id, goal.title)}
      <Only least="member">
        <IconButton
          label={`Add a goal under ${goal.title}`}
          icon={Plus}
          onClick={() => setEditing({ parentId: goal.id })}
        />
      </Only>
    </PlanRow>
  );
  return (
    <Page title="Goals" actions={create}>
      <div className="card">
        <Loaded query={goals}>
          {(all) =>
            all.length ? (
              <ul className="divide-y">{inTreeOrder(all).map(row)}</ul>
            ) : (
              <Empty icon={Target} title="There are no goals yet">
                Every agent is told which goal its task serves. Start with the company's.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {!!goals.data?.length && (
        <p className="text-xs text-muted">A goal's tasks and cost include those of the goals below it.</p>
      )}
      {editing && goals.data && agents && (
        <GoalDialog
          {...editing}
          goals={goals.data}
          owners={choosable(agents, editing.goal?.ownerAgentId)}
          onClose={() => setEditing(undefined)}
        />
      )}
      {budgets.dialog}
    </Page>
  );
}

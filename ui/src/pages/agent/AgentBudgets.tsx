import { Link } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { Only } from "@/api/rights";
import type { Agent } from "@/api/types";
import { Button } from "@/design/Button";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { BudgetList } from "@/pages/budgets/BudgetList";
import { useBudgets } from "@/pages/budgets/queries";
import { useBudgetDialog } from "@/pages/budgets/useBudgetDialog";
import { useAdapters } from "./adapters";

/** Its own budgets, its teams' and the company's. */
export function AgentBudgets({ agent }: { agent: Agent }) {
  const budgets = useBudgets({ agentId: agent.id });
  const { open, dialog } = useBudgetDialog(budgets.data?.policies);
  const add = (
    <Only least="admin">
      <Button
        icon={Plus}
        onClick={() => open({ scope: { scopeType: "agent", scopeId: agent.id, scopeName: agent.name } })}
      >
        Add a budget
      </Button>
    </Only>
  );
  return (
    <Section title="Budgets that cover it" aside={add}>
      <Loaded query={budgets}>
        {({ policies }) =>
          policies.length ? (
            <BudgetList policies={policies} onEdit={(policy) => open({ policy })} />
          ) : (
            <p className="text-muted">None of its own, its team's or the company's.</p>
          )
        }
      </Loaded>
      {dialog}
    </Section>
  );
}

export function WayToCeiling({ agent }: { agent: Agent }) {
  const paths = usePaths();
  const adapter = useAdapters().data?.find(({ type }) => type === agent.adapterType);
  if (agent.spendBound === "ceiling" || !adapter) return null;
  if (!adapter.capabilities.gatewayProviders?.length) return "A ceiling needs a runtime that takes a model account.";
  return (
    <>
      For a ceiling,{" "}
      <Link
        to={paths.agent(agent.id)}
        search={{ view: "settings" }}
        hash="model-account"
        className="text-accent underline"
      >
        give it a model account
      </Link>
      .
    </>
  );
}

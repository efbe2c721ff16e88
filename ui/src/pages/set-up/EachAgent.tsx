import { ChevronRight, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Field, Select } from "@/design/Form";
import { Section } from "@/design/Page";
import { counted, dollars } from "@/lib/format";
import type { Adapter } from "../agent/adapters";
import { Notes } from "../packages/Notes";
import { ChoiceFields } from "./ChoiceFields";
import { choiceFor, NOTHING, type Awaiting, type ForAll, type Typed } from "./choices";

const FILTERED_ABOVE = 8;

const amount = (cents: number | null) =>
  cents === null ? "No budget yet" : cents ? dollars(cents * 10_000) : "No limit";

type Props = {
  agents: Awaiting[];
  adapters: Adapter[];
  all: ForAll;
  own: Record<string, Typed>;
  onChange: (id: string, typed: Typed) => void;
};

/** A line for each agent with what it will get. Only one has its fields open, so hundreds stay quick. */
export function EachAgent({ agents, adapters, all, own, onChange }: Props) {
  const [sought, setSought] = useState("");
  const [openId, setOpenId] = useState<string>();
  const shown = agents.filter(({ name }) => name.toLowerCase().includes(sought.trim().toLowerCase()));
  const budgets = agents.map((agent) => choiceFor(agent, all, own[agent.id]).budgetMonthlyCents);
  const unlimited = budgets.filter((cents) => cents === 0).length;
  const sum = amount(budgets.reduce<number>((total, cents) => total + (cents ?? 0), 0));
  const total = unlimited ? `${counted(unlimited, "agent")} with no limit` : `${sum} a month in all`;
  const aside = !budgets.includes(null) && <span className="text-muted tabular-nums">{total}</span>;
  return (
    <Section title="Each agent" aside={aside}>
      {agents.length > FILTERED_ABOVE && (
        <input
          type="search"
          aria-label="Find an agent"
          placeholder={`Find one of ${agents.length} agents`}
          className="control mb-2"
          value={sought}
          onChange={({ target }) => setSought(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            // It would start the company.
            event.preventDefault();
            setOpenId(shown[0]?.id);
          }}
        />
      )}
      <ul className="card relative max-h-[min(30rem,65dvh)] divide-y overflow-y-auto">
        {shown.map((agent) => (
          <Row
            key={agent.id}
            {...{ agent, adapters, all }}
            typed={own[agent.id] ?? NOTHING}
            isOpen={agent.id === openId}
            onToggle={() => setOpenId(agent.id === openId ? undefined : agent.id)}
            onChange={(typed) => onChange(agent.id, typed)}
          />
        ))}
        {shown.length === 0 && <li className="row text-muted">No agent has that name.</li>}
      </ul>
    </Section>
  );
}

type RowProps = Pick<Props, "adapters" | "all"> & {
  agent: Awaiting;
  typed: Typed;
  isOpen: boolean;
  onToggle: () => void;
  onChange: (typed: Typed) => void;
};

function Row({ agent, adapters, all, typed, isOpen, onToggle, onChange }: RowProps) {
  const adapterOf = (type: string) => adapters.find((adapter) => adapter.type === type);
  const labelOf = (type: string) => adapterOf(type)?.label ?? type;
  const choice = choiceFor(agent, all, typed);
  const otherwise = choiceFor(agent, all, { ...NOTHING, runtime: typed.runtime });
  const facts = [labelOf(choice.adapterType), choice.model, agent.staysPaused && "stays paused"];
  return (
    <li>
      <button
        type="button"
        aria-expanded={isOpen}
        className="row w-full text-left -outline-offset-2 hover:bg-hover"
        onClick={onToggle}
      >
        <ChevronRight size={14} className={`shrink-0 text-muted ${isOpen ? "rotate-90" : ""}`} />
        <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2.5">
          <span className="truncate font-medium">{agent.name}</span>
          <span className={`truncate text-xs ${Object.values(typed).some(Boolean) ? "text-accent" : "text-muted"}`}>
            {facts.filter(Boolean).join(" · ")}
          </span>
        </span>
        {agent.notes.length > 0 && (
          <TriangleAlert size={14} role="img" aria-label="Some settings were not taken" className="text-warn" />
        )}
        <span className="shrink-0 text-muted tabular-nums">{amount(choice.budgetMonthlyCents)}</span>
      </button>
      {isOpen && (
        <div role="group" aria-label={agent.name} className="space-y-4 border-t bg-sunken p-3">
          {agent.notes.length > 0 && <Notes label="Settings that were not taken" kind="warning" notes={agent.notes} />}
          <Field label="Runtime">
            <Select
              none={`Unchanged: ${labelOf(choiceFor(agent, all).adapterType)}`}
              choices={adapters.map(({ type, label }) => ({ value: type, label }))}
              value={typed.runtime}
              onChange={({ target }) => onChange({ ...typed, runtime: target.value, model: "", account: "" })}
            />
          </Field>
          <ChoiceFields
            adapter={adapterOf(choice.adapterType)}
            typed={typed}
            otherwise={{
              model: otherwise.model ?? "The runtime's choice",
              budget: amount(otherwise.budgetMonthlyCents),
              account: otherwise.modelAccountId ? "The one for all agents" : undefined,
            }}
            // A model or an account holds the agent to the runtime that it was chosen for.
            onChange={(change) =>
              onChange({ ...typed, ...change, ...(change.budget === undefined && { runtime: choice.adapterType }) })
            }
          />
        </div>
      )}
    </li>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import clsx from "clsx";
import { useEffect, useRef, useState } from "react";
import { api, newKey, ok } from "@/api/client";
import { CompanyContext } from "@/api/company";
import { useCompanies } from "@/api/queries";
import type { Agent } from "@/api/types";
import { buttonClass } from "@/design/Button";
import { Loading } from "@/design/States";
import { pathsOf, WIZARD_PATH } from "@/lib/paths";
import { useUrlState } from "@/lib/url";
import { AgentStep } from "./AgentStep";
import { CompanyStep } from "./CompanyStep";
import { Masthead } from "./Masthead";
import { TaskStep } from "./TaskStep";

const STEPS = [
  { name: "company", label: "Company", title: "Start a company", lead: "Name it, and say what it is for." },
  {
    name: "agent",
    label: "Agent",
    title: "Hire your first agent",
    lead: "It runs on the server's machine, within a budget that you set.",
  },
  { name: "task", label: "Task", title: "Give it a first task", lead: "It starts at once, and you watch it work." },
];

export default function WizardPage() {
  // The address keeps the key and what has been made, so that a reload goes on from the same step.
  const [url] = useUrlState<"step" | "draft" | "name" | "goal" | "company" | "agent">();
  const navigate = useNavigate();
  const [draftKey] = useState(() => url.draft ?? newKey());
  const companies = useCompanies().data ?? [];
  const hasCompanies = companies.length > 0;
  // Going back in the history takes the ids out of the address, so what was made here is also remembered.
  const [companyId, setCompanyId] = useState(url.company);
  const company = companies.find(({ id }) => id === companyId);
  const [hired, setAgent] = useState<Agent>();
  const [agentId] = useState(url.agent);
  const earlier = useQuery({
    queryKey: ["wizard-agent", agentId],
    queryFn: () => ok(api.GET("/api/agents/{agentId}", { params: { path: { agentId: agentId! } } })),
    enabled: Boolean(agentId),
    gcTime: 0,
  });
  const agent = hired ?? earlier.data;
  const wanted = STEPS.findIndex(({ name }) => name === url.step);
  const current = Math.min(Math.max(wanted, 0), agent ? 2 : company ? 1 : 0);
  const step = STEPS[current]!;
  const go = (name: string, kept = url) => void navigate({ to: WIZARD_PATH, search: { ...kept, step: name } });

  const page = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${step.title} · Headcount`;
    page.current?.querySelector<HTMLElement>("[data-step]:not([hidden]) input")?.focus();
  }, [step]);

  if (earlier.isLoading) return <Loading />;
  const forms = [
    <CompanyStep
      draftKey={draftKey}
      name={url.name}
      goal={url.goal}
      onDone={(saved, goal) => {
        setCompanyId(saved.id);
        go("agent", { draft: draftKey, name: saved.name, goal, company: saved.id, agent: agent?.id });
      }}
    />,
    company && (
      <CompanyContext value={company}>
        <AgentStep
          draftKey={draftKey}
          companyId={company.id}
          agent={earlier.data}
          onBack={() => go("company")}
          onDone={(saved) => {
            setAgent(saved);
            go("task", { ...url, agent: saved.id });
          }}
        />
      </CompanyContext>
    ),
    company && agent && <TaskStep draftKey={draftKey} company={company} agent={agent} onBack={() => go("agent")} />,
  ];

  return (
    <main ref={page} className="min-h-dvh bg-page px-4 pt-5 pb-10 md:pt-[6vh]">
      <div className="mx-auto max-w-lg">
        <Masthead>
          {hasCompanies && (
            <Link to={company ? pathsOf(company).home : "/"} className={buttonClass("quiet")}>
              {company ? "Skip the rest" : "Cancel"}
            </Link>
          )}
        </Masthead>
        <ol aria-label="Steps" className="mb-8 flex gap-2">
          {STEPS.map(({ label }, index) => (
            <li
              key={label}
              aria-current={index === current ? "step" : undefined}
              className={clsx(
                "flex-1 border-t-2 pt-1.5 text-xs font-medium",
                index <= current ? "border-accent" : "text-muted",
              )}
            >
              {label}
            </li>
          ))}
        </ol>
        <h1 className="text-xl font-semibold">{step.title}</h1>
        <p className="mt-1 mb-6 text-base text-muted">{step.lead}</p>
        {/* A step that is left stays in the page, hidden, with all that was typed into it. */}
        {forms.map((form, index) => (
          <div key={index} data-step hidden={index !== current}>
            {form}
          </div>
        ))}
      </div>
    </main>
  );
}

import { ChevronRight } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/types";
import { Checkbox } from "@/design/Form";
import { Badge } from "@/design/Marks";
import { Section } from "@/design/Page";
import { someOf, tally } from "@/domain/tally";
import { counted } from "@/lib/format";
import { Executables } from "./Executables";
import { Notes } from "./Notes";

const PLANS = [
  ["agentPlans", "Agents"],
  ["goalPlans", "Goals"],
  ["projectPlans", "Projects"],
  ["issuePlans", "Tasks"],
  ["routinePlans", "Routines"],
  ["skillPlans", "Skills"],
] as const;

const ACTIONS = [
  { action: "update", label: "Replaced", tone: "warn" },
  { action: "skip", label: "Skipped", tone: "muted" },
  { action: "create", label: "New", tone: "good" },
] as const;

const TO_THE_COMPANY = {
  create: (name: string) => `Starts the company ${name}`,
  update: (name: string) => `Replaces the settings and budgets of ${name}`,
  none: (name: string) => `Goes into ${name}, which keeps its settings`,
};

const LISTED = 500;

type Props = {
  preview: Schemas["ImportPreview"];
  fetchesSkills: boolean;
  busy: boolean;
  onFetchSkills: (fetches: boolean) => void;
};

export function Preview({ preview, fetchesSkills, busy, onFetchSkills }: Props) {
  const { plan, envInputs, executables, remoteSkills, warnings } = preview;
  const added = tally(preview.counts);
  return (
    <div className="space-y-6">
      <Section title="What will change">
        <div className="card divide-y">
          <div className="p-3 wrap-anywhere">
            <p className="font-medium">{TO_THE_COMPANY[plan.companyAction](preview.targetCompanyName ?? "")}</p>
            <p className="text-muted">{added ? `Adds ${added}.` : "Adds nothing."}</p>
          </div>
          {PLANS.map(([key, label]) => plan[key].length > 0 && <Planned key={key} label={label} rows={plan[key]} />)}
        </div>
      </Section>
      {warnings.length > 0 && (
        <Section title="Warnings">
          <Notes label="Warnings" kind="warning" notes={warnings} />
        </Section>
      )}
      {envInputs.length > 0 && (
        <Section title="Values that the set-up will ask for">
          <ul className="card divide-y">
            {envInputs.map(({ key, kind, requirement, description, usedBy }) => (
              <li key={key} className="px-3 py-2 wrap-anywhere">
                <p className="flex items-baseline justify-between gap-3">
                  <code className="font-mono text-xs">{key}</code>
                  <span className="shrink-0 text-xs text-muted">
                    {requirement === "required" ? "Required" : "Optional"} {kind === "secret" ? "secret" : "value"}
                  </span>
                </p>
                <p className="text-muted">{[description, `For ${someOf(usedBy)}`].filter(Boolean).join(" · ")}</p>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {remoteSkills.length > 0 && (
        <Section title="Skills that need the network">
          <ul tabIndex={0} className="card mb-2 max-h-72 divide-y overflow-y-auto">
            {remoteSkills.map(({ slug, source, isFetched }) => (
              <li key={slug} className="row">
                <p className="min-w-0 flex-1 wrap-anywhere">
                  {slug} <span className="text-xs text-muted">{source}</span>
                </p>
                <Badge tone={isFetched ? "good" : "muted"}>{isFetched ? "Fetched" : "A stub"}</Badge>
              </li>
            ))}
          </ul>
          <Checkbox
            label="Fetch them"
            hint="The server gets those on GitHub, and their scripts join this preview. The others stay stubs."
            checked={fetchesSkills}
            disabled={busy}
            onChange={({ target }) => onFetchSkills(target.checked)}
          />
        </Section>
      )}
      <Section title="What could run">
        <p className="mb-3 text-muted">
          {executables.length
            ? "You accept or drop the commands in the set-up. A skill's scripts are run only by an agent that has it."
            : "It has no commands or scripts."}
        </p>
        <Executables executables={executables} />
      </Section>
    </div>
  );
}

/** Folded, unless something that is there already would be replaced. */
function Planned({ label, rows }: { label: string; rows: Schemas["Planned"][] }) {
  const groups = ACTIONS.map((each) => ({ ...each, rows: rows.filter(({ action }) => action === each.action) }));
  const [isOpen, setOpen] = useState(groups[0]!.rows.length > 0);
  const sorted = groups.flatMap((group) => group.rows.map((row) => ({ row, group })));
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="row cursor-pointer">
        <ChevronRight size={14} className={`text-muted ${isOpen ? "rotate-90" : ""}`} />
        <span className="flex-1 font-medium">{label}</span>
        {groups.map(
          (group) =>
            group.rows.length > 0 && (
              <Badge key={group.action} tone={group.tone}>
                {group.rows.length.toLocaleString("en-US")} {group.label.toLowerCase()}
              </Badge>
            ),
        )}
      </summary>
      {isOpen && (
        <ul aria-label={label} tabIndex={0} className="max-h-72 overflow-y-auto pr-3 pb-2 pl-9">
          {sorted.slice(0, LISTED).map(({ row, group }) => (
            <li key={row.slug} className="flex items-baseline gap-3 py-0.5">
              <p className="min-w-0 flex-1 wrap-anywhere">
                {row.plannedName} <span className="text-xs text-muted">{row.reason}</span>
              </p>
              <span className="text-xs text-muted">{group.label}</span>
            </li>
          ))}
          {rows.length > LISTED && <li className="text-muted">And {counted(rows.length - LISTED, "other")}</li>}
        </ul>
      )}
    </details>
  );
}

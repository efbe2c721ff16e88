import { ArrowRight } from "lucide-react";
import { lazy, Suspense } from "react";
import { useCompany } from "@/api/company";
import { useAgentLookup, useProjects } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { dollars } from "@/lib/format";
import { SETTING_LABELS, words } from "@/lib/words";
import { useAccounts } from "@/pages/models/queries";
import { useSecrets } from "@/pages/secrets/queries";
import { PERMISSION_NAMES, PERMISSIONS } from "./permissions";

const TextDiff = lazy(async () => ({ default: (await import("@/pages/artefacts/TextDiff")).TextDiff }));

export type Difference = Schemas["Difference"];

export const HIDDEN = "***REDACTED***";
const LONGEST_LINE = 160;

const LABELS = new Map([
  ["adapterType", "Runtime"],
  ["capabilities", "What it does"],
  ["budgetMonthlyCents", "Monthly budget"],
  ["desiredSkills", "Skills"],
  ["adapterConfig.modelAccountId", "Model account"],
  ["runtimeConfig.heartbeat.enabled", "Timer"],
  ["runtimeConfig.heartbeat.intervalSec", "Timer, in seconds"],
  ["runtimeConfig.heartbeat.maxConcurrentRuns", "Runs at once"],
  ["permissions.projectIds", "Projects"],
  ...PERMISSION_NAMES.map((name) => [`permissions.${name}`, `May ${PERMISSIONS[name].may}`] as const),
]);

function labelOf(field: string) {
  const [, kind, name] = /^adapterConfig\.(env|headers)\.(.*)$/s.exec(field) ?? [];
  if (kind) return `${kind === "env" ? "Variable" : "Header"} ${name}`;
  // One with a space is in words already, such as a task under a strategy.
  if (field.includes(" ")) return field.charAt(0).toUpperCase() + field.slice(1);
  const last = field.split(".").at(-1)!;
  return LABELS.get(field) ?? SETTING_LABELS.get(last) ?? words(last);
}

/** A new agent's permissions fit on one line. */
function withOneLineOfPermissions(changes: Difference[]): Difference[] {
  const isPermission = ({ field }: Difference) => PERMISSION_NAMES.some((name) => field === `permissions.${name}`);
  const held = PERMISSION_NAMES.filter((name) => changes.some((c) => c.field === `permissions.${name}` && c.after));
  const after = held.map((name) => PERMISSIONS[name].may).join(", ") || "only do its own work";
  return [...changes.filter((each) => !isPermission(each)), { field: "may", before: null, after }];
}

/** A before-and-after. Nothing is shortened, since it is what a person approves. A `newAgent` has no before. */
export function Differences({ changes, newAgent }: { changes: Difference[]; newAgent?: boolean }) {
  return (
    <dl className="divide-y rounded-md border">
      {(newAgent ? withOneLineOfPermissions(changes) : changes).map((change) => (
        <div
          key={change.field}
          className="grid grid-cols-[minmax(min-content,1fr)_minmax(0,2fr)] gap-x-3 gap-y-1 px-3 py-1.5"
        >
          <dt className="max-w-44 wrap-break-word text-muted sm:max-w-64">{labelOf(change.field)}</dt>
          <Change change={change} onlyAfter={newAgent} />
        </div>
      ))}
    </dl>
  );
}

function Change({ change: { field, before, after }, onlyAfter }: { change: Difference; onlyAfter?: boolean }) {
  const texts = [before ?? "", after ?? ""].filter((each) => typeof each === "string");
  if (texts.length === 2 && texts.some((text) => text.includes("\n") || text.length > LONGEST_LINE)) {
    return (
      <dd className="col-span-2">
        <Suspense fallback={<p className="wrap-anywhere whitespace-pre-wrap">{texts[1]}</p>}>
          <TextDiff before={texts[0]!} after={texts[1]!} />
        </Suspense>
      </dd>
    );
  }
  return (
    <dd className="wrap-anywhere whitespace-pre-wrap">
      {!onlyAfter && (
        <>
          <span className="text-muted">
            <Value field={field} value={before} />
          </span>
          <ArrowRight size={13} role="img" aria-label="becomes" className="mx-1.5 inline text-muted" />
        </>
      )}
      <Value field={field} value={after} />
    </dd>
  );
}

function Value({ field, value }: { field: string; value: unknown }) {
  if (field === "reportsTo") return value ? <AgentName id={value as string} /> : "The board";
  if (field === "permissions.projectIds") return value ? <ProjectNames ids={value as string[]} /> : "All";
  if (field === "budgetMonthlyCents") return value ? dollars((value as number) * 10_000) : "No limit";
  if (value === null || value === undefined || value === "") return "Not set";
  if (value === HIDDEN) return "A hidden value";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (field === "role" || field === "adapterType") return words(value as string);
  if (field === "adapterConfig.modelAccountId") return <AccountName id={value as string} />;
  const isNames = Array.isArray(value) && value.every((each) => typeof each === "string");
  if (isNames && !field.startsWith("adapterConfig.")) return value.join(", ") || "None";
  const { type, secretId, version } = value as { type?: string; secretId: string; version?: number | "latest" };
  if (type === "secret_ref") return <SecretName id={secretId} version={version} />;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const isCode = typeof value === "object" || field.startsWith("adapterConfig.");
  return isCode ? <code className="font-mono text-xs">{text}</code> : text;
}

// Each of these fetches its list only where a change names something in it.

function AgentName({ id }: { id: string }) {
  return useAgentLookup()(id)?.name ?? "An agent";
}

function ProjectNames({ ids }: { ids: string[] }) {
  const projects = useProjects().data;
  return ids.map((id) => projects?.find((each) => each.id === id)?.name ?? "A project").join(", ") || "None";
}

function AccountName({ id }: { id: string }) {
  return useAccounts().data?.find((each) => each.id === id)?.name ?? "A model account";
}

function SecretName({ id, version }: { id: string; version?: number | "latest" }) {
  const secret = useSecrets(useCompany().id, { includeInstance: true }).data?.find((each) => each.id === id);
  return `${secret ? `The secret ${secret.name}` : "A secret"}${typeof version === "number" ? `, version ${version}` : ""}`;
}

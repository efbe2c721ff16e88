import type { Agent } from "@/api/types";
import { Checkbox, CountInput, Field, Select, type Values } from "@/design/Form";
import { editsTo } from "@/lib/edits";

export type RuntimeConfig = {
  heartbeat: {
    enabled?: boolean;
    intervalSec?: number;
    wakeWhenIdle?: boolean;
    wakeOnDemand: boolean;
    maxConcurrentRuns: number;
    sessionCompaction?: Partial<typeof SESSION_LIMITS> & { enabled?: boolean };
  };
  contextMode?: "thin" | "fat";
  // A runtime with no model setting has it beside its config.
  modelProfiles?: { cheap?: { enabled: boolean; model?: string; adapterConfig: { model?: string } } };
  account?: string;
  pool?: string;
};

export const POOL_NAME = { maxLength: 63, pattern: "[a-z0-9][a-z0-9_\\-]*" };

const SESSION_LIMITS = { maxSessionRuns: 200, maxRawInputTokens: 2_000_000, maxSessionAgeHours: 72 };
const SESSION_FIELDS = [
  { name: "maxSessionRuns", label: "Runs in a session", max: 1e6 },
  { name: "maxRawInputTokens", label: "Input tokens in a session", max: 1e12 },
  { name: "maxSessionAgeHours", label: "Hours that a session lasts", max: 1e6 },
] as const;

const CONTEXTS = [
  { value: "fat", label: "Full" },
  { value: "thin", label: "Thin" },
];

/** What the fields show for a stored config. An interval of 0 is another way to have no timer. */
function shownOf(agent: Agent) {
  const { heartbeat, contextMode = "fat", modelProfiles, account, pool } = agent.runtimeConfig as RuntimeConfig;
  const cheap = modelProfiles?.cheap;
  const { enabled = true, ...limits } = heartbeat.sessionCompaction ?? {};
  const noLimits = { maxSessionRuns: 0, maxRawInputTokens: 0, maxSessionAgeHours: 0 };
  return {
    heartbeat,
    sessionLimits: enabled ? { ...SESSION_LIMITS, ...limits } : noLimits,
    hasTimer: Boolean(heartbeat.enabled && heartbeat.intervalSec),
    contextMode,
    account,
    pool,
    cheap,
    cheapModel: (cheap?.enabled && (cheap.model ?? cheap.adapterConfig.model)) || null,
  };
}

/** The changes to an agent's `runtimeConfig`. */
export function wakingEdits(agent: Agent, values: Values) {
  const shown = shownOf(agent);
  const model = values.optional("cheapModel");
  // The profile is replaced whole, so what the form does not show goes with it.
  const others = Object.entries(shown.cheap?.adapterConfig ?? {}).filter(([name]) => name !== "model");
  const cheap = { adapterConfig: Object.fromEntries(others), ...(model && { model }) };
  const limits = Object.fromEntries(SESSION_FIELDS.map(({ name }) => [name, values.count(name)]));
  const hasNewLimits = SESSION_FIELDS.some(({ name }) => limits[name] !== shown.sessionLimits[name]);
  return {
    heartbeat: {
      ...editsTo(shown.heartbeat, {
        wakeOnDemand: values.checked("wakes"),
        enabled: values.checked("timer"),
        intervalSec: values.count("interval"),
        wakeWhenIdle: values.checked("whenIdle"),
        maxConcurrentRuns: values.count("runs"),
      }),
      ...(hasNewLimits && { sessionCompaction: limits }),
    },
    ...editsTo(shown, {
      contextMode: values.text("context"),
      account: values.optional("account"),
      pool: values.optional("pool"),
    }),
    ...(model !== shown.cheapModel && { modelProfiles: model || others.length ? { cheap } : null }),
  };
}

/** When an agent runs, and what each run is given. */
export function WakingFields({ agent }: { agent: Agent }) {
  const { heartbeat, hasTimer, contextMode, account, pool, cheapModel, sessionLimits } = shownOf(agent);
  return (
    <>
      <div>
        <Checkbox
          name="wakes"
          label="Wakes when there is work"
          hint="Otherwise tasks and comments wait for its timer."
          defaultChecked={heartbeat.wakeOnDemand}
        />
        <Checkbox
          name="timer"
          label="Wakes on a timer"
          hint="A tick with nothing to do is skipped, at no cost."
          defaultChecked={hasTimer}
        />
        <Checkbox
          name="whenIdle"
          label="Runs at each tick even with nothing to do"
          hint="For an agent that looks for its own work. Each tick then costs a run."
          defaultChecked={heartbeat.wakeWhenIdle}
        />
      </div>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="Seconds between ticks">
          <CountInput name="interval" required min={30} max={366 * 86400} defaultValue={heartbeat.intervalSec || 300} />
        </Field>
        <Field label="Most runs at once">
          <CountInput name="runs" required max={50} defaultValue={heartbeat.maxConcurrentRuns} />
        </Field>
        <Field
          label="Context"
          hint="Full gives a run its tasks, goals, budget and unread comments. Thin gives pointers."
        >
          <Select name="context" choices={CONTEXTS} defaultValue={contextMode} />
        </Field>
        <Field label="Cheap model" hint="For runs that only report a status.">
          <input
            name="cheapModel"
            className="control"
            placeholder="Its usual one"
            maxLength={200}
            defaultValue={cheapModel ?? ""}
          />
        </Field>
        <Field label="Account" hint="Agents with the same one wait out a rate limit together.">
          <input
            name="account"
            className="control"
            placeholder="Told by its credentials"
            maxLength={200}
            defaultValue={account}
          />
        </Field>
        <Field label="Pool" hint="Its runs go to the workers of this pool, on other machines.">
          <input name="pool" className="control" placeholder="On the server" defaultValue={pool} {...POOL_NAME} />
        </Field>
        {SESSION_FIELDS.map(({ name, label, max }) => (
          <Field key={name} label={label} hint="Then a new one starts. 0 means no limit.">
            <CountInput name={name} required min={0} max={max} defaultValue={sessionLimits[name]} />
          </Field>
        ))}
      </div>
    </>
  );
}

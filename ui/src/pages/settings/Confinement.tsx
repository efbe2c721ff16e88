import { ShieldCheck, ShieldOff } from "lucide-react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Section } from "@/design/Page";

/** The server marks commands with backticks. */
function withCommands(text: string) {
  return text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Confinement() {
  const state = useLiveQuery(["confinement"], () => ok(api.GET("/api/instance/confinement")), { on: [] }).data;
  if (!state) return null;
  const Icon = state.confined ? ShieldCheck : ShieldOff;
  return (
    <Section title="This server">
      <div className={`card flex gap-3 p-4 ${state.confined ? "" : "border-warn! bg-warn/5!"}`}>
        <Icon size={16} className={`mt-0.5 shrink-0 ${state.confined ? "text-muted" : "text-warn"}`} />
        <div className="min-w-0 wrap-anywhere">
          <p className={state.confined ? "font-medium" : "font-semibold text-warn"}>
            {state.confined ? "Runs are confined" : "Runs are not confined"}
          </p>
          <p className={state.confined ? "text-muted" : ""}>
            {state.confined
              ? "Agents cannot see Headcount’s home, its database or its processes. The rest of the machine is open to them."
              : "An agent can read the owner’s token, the master key and the database, and so get round any approval or budget."}
          </p>
          {!state.confined && <p className="mt-2">{withCommands(`${state.cause} ${state.fix}`)}</p>}
        </div>
      </div>
    </Section>
  );
}

import { Link } from "@tanstack/react-router";
import { BookOpen, Plus, X } from "lucide-react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Agent } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Section } from "@/design/Page";
import { Picker } from "@/design/Picker";
import { Empty, Loaded } from "@/design/States";
import { usePaths } from "@/lib/paths";
import { syncSkills, useSkills } from "./skillsApi";

export function AgentSkillsView({ agent }: { agent: Agent }) {
  const paths = usePaths();
  const library = useSkills().data?.filter((skill) => skill.editable) ?? [];
  const query = useLiveQuery(
    ["agent-skills", agent.id],
    () => ok(api.GET("/api/agents/{agentId}/skills", { params: { path: { agentId: agent.id } } })),
    { on: ["skill", "agent"] },
  );
  const attached = query.data?.entries.map((entry) => entry.skillId) ?? [];
  const toggle = useAction((id: string) => syncSkills(agent.id, attached.includes(id) ? "remove" : "add", id));
  const picker = library.length > 0 && (
    <Only least="admin">
      <Picker
        label="Attach skills"
        multiple
        trigger={<Button icon={Plus}>Attach skills</Button>}
        choices={library.map((skill) => ({ value: skill.id, label: skill.name }))}
        chosen={attached}
        onPick={toggle.mutate}
      />
    </Only>
  );
  return (
    <Section title="Skills" aside={picker}>
      <div className="card">
        <Loaded query={query}>
          {({ entries }) =>
            entries.length ? (
              <ul className="divide-y">
                {entries.map((entry) => (
                  <li key={entry.skillId} className="row py-2">
                    <span className="min-w-0 flex-1">
                      <Link to={paths.skill(entry.skillId)} className="link wrap-anywhere">
                        {entry.name}
                      </Link>
                      <span className="block truncate text-xs text-muted">{entry.description}</span>
                    </span>
                    {entry.builtIn ? (
                      <span className="text-xs text-muted">Built in</span>
                    ) : (
                      <Only least="admin">
                        <IconButton
                          label={`Detach ${entry.name}`}
                          icon={X}
                          onClick={() => toggle.mutate(entry.skillId)}
                        />
                      </Only>
                    )}
                  </li>
                ))}
              </ul>
            ) : (
              <Empty icon={BookOpen} title={`${agent.name} has no skills`} />
            )
          }
        </Loaded>
      </div>
      <p className="mt-2 text-xs text-muted">
        Each run gets its own copy, so a change applies from the next one.{" "}
        {agent.adapterType === "process" && "Its program finds them in the folder that PAPERCLIP_SKILLS_DIR names. "}
        Write or import skills in{" "}
        <Link to={paths.skills} className="underline">
          the library
        </Link>
        .
      </p>
    </Section>
  );
}

import { Link } from "@tanstack/react-router";
import { Button } from "@/design/Button";
import { Badge } from "@/design/Marks";
import { Section } from "@/design/Page";
import { counted } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import type { SkillImport } from "./skillsApi";

const OUTCOMES = {
  created: ["good", "Added"],
  updated: ["accent", "Updated"],
  unchanged: ["muted", "Up to date"],
  kept: ["warn", "Not replaced"],
} as const;

type Props = { report: SkillImport; busy: boolean; onOverwrite: () => void; onClose: () => void };

export function ImportReport({ report, busy, onOverwrite, onClose }: Props) {
  const paths = usePaths();
  const kept = report.skills.filter((skill) => skill.outcome === "kept").length;
  return (
    <div className="space-y-4">
      <ul className="card divide-y">
        {report.skills.map((skill) => (
          <li key={skill.id} className="row">
            <span className="min-w-0 flex-1 wrap-anywhere">
              <Link to={paths.skill(skill.id)} className="link" onClick={onClose}>
                {skill.name}
              </Link>
              <span className="block text-xs text-muted">{skill.reason ?? (skill.hasScripts && "Has scripts")}</span>
            </span>
            <Badge tone={OUTCOMES[skill.outcome][0]}>{OUTCOMES[skill.outcome][1]}</Badge>
          </li>
        ))}
      </ul>
      {report.skipped.length > 0 && (
        <Section title="Left out">
          <ul className="space-y-1.5 text-xs wrap-anywhere">
            {report.skipped.map(({ path, reason }) => (
              <li key={path}>
                <span className="font-mono">{path}</span> <span className="block text-muted">{reason}</span>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <div className="flex flex-wrap justify-end gap-2">
        {kept > 0 && (
          <Button look="danger" busy={busy} onClick={onOverwrite}>
            Overwrite {counted(kept, "skill")}
          </Button>
        )}
        <Button look="primary" autoFocus onClick={onClose}>
          Done
        </Button>
      </div>
    </div>
  );
}

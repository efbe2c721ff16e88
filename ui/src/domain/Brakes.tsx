import { Pause, Play, Square } from "lucide-react";
import type { ReactElement } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Menu, MenuItem } from "@/design/Menu";

/** What can be paused. */
export type Scope = "instance" | { companyId: string } | { projectId: string };

const needOf = (scope: Scope) => (scope === "instance" ? "instance_owner" : "admin");

/** Pauses in one of two ways, or with null resumes. */
function useBrake(scope: Scope) {
  return useAction(async (mode: "drain" | "stop" | null) => {
    const body = { mode: mode ?? undefined };
    if (scope === "instance") {
      await ok(mode ? api.POST("/api/instance/pause", { body }) : api.POST("/api/instance/resume"));
    } else if ("companyId" in scope) {
      const params = { path: scope };
      await ok(
        mode
          ? api.POST("/api/companies/{companyId}/pause", { params, body })
          : api.POST("/api/companies/{companyId}/resume", { params }),
      );
    } else {
      const params = { path: scope };
      await ok(
        mode
          ? api.POST("/api/projects/{projectId}/pause", { params, body })
          : api.POST("/api/projects/{projectId}/resume", { params }),
      );
    }
  });
}

export function PauseMenu({ scope, trigger }: { scope: Scope; trigger: ReactElement }) {
  const brake = useBrake(scope);
  if (!useMay()(needOf(scope))) return null;
  return (
    <Menu trigger={trigger}>
      <MenuItem icon={Pause} onSelect={() => brake.mutate("drain")}>
        Let running runs finish
      </MenuItem>
      <MenuItem icon={Square} onSelect={() => brake.mutate("stop")}>
        Stop running runs now
      </MenuItem>
    </Menu>
  );
}

/** For when a pause that lets runs finish turns out not to be enough. */
export function StopNowButton({ scope }: { scope: Scope }) {
  const brake = useBrake(scope);
  if (!useMay()(needOf(scope))) return null;
  return (
    <Button icon={Square} busy={brake.isPending} onClick={() => brake.mutate("stop")}>
      Stop runs now
    </Button>
  );
}

export function ResumeButton({ scope, name }: { scope: Scope; /** Said to a screen reader. */ name: string }) {
  const brake = useBrake(scope);
  if (!useMay()(needOf(scope))) return null;
  return (
    <Button icon={Play} aria-label={`Resume ${name}`} busy={brake.isPending} onClick={() => brake.mutate(null)}>
      Resume
    </Button>
  );
}

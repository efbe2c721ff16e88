import { ListChecks } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useMay } from "@/api/rights";
import type { Issue, Project } from "@/api/types";
import { Button } from "@/design/Button";
import { counted } from "@/lib/format";
import { gatesOf, NO_GATES } from "./gates";

const GatesDialog = lazy(() => import("./GatesDialog"));

/** Says what a task or a project must pass, and opens the editor for those who may change that. */
export function GatesButton({ of, none, className }: { of: Issue | Project; none: string; className?: string }) {
  const [open, setOpen] = useState(false);
  const own = gatesOf(of);
  const above = "identifier" in of && of.project ? gatesOf(of.project) : NO_GATES;
  const checks = own.checks.length + above.checks.length;
  const stages = (own.executionPolicy ?? above.executionPolicy)?.stages?.length;
  const said = [checks && counted(checks, "check"), stages && counted(stages, "stage")].filter(Boolean).join(", ");
  if (!useMay()("admin")) return <span className={`px-2.5 text-muted ${className ?? ""}`}>{said || none}</span>;
  return (
    <>
      <Button
        look="quiet"
        icon={ListChecks}
        className={className ?? (said && "text-ink!")}
        onClick={() => setOpen(true)}
      >
        <span className="sr-only">{"identifier" in of ? of.identifier : of.name} must pass: </span>
        {said || none}
      </Button>
      <Suspense>{open && <GatesDialog of={of} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}

import { lazy, Suspense, useState } from "react";
import { useAction } from "@/api/actions";
import { useCompany } from "@/api/company";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { resolveIncident } from "./queries";

const IncidentDialog = lazy(() => import("./IncidentDialog"));

type Props = {
  incidentId: string;
  /** Otherwise it is a warning. */
  isStop: boolean;
  /** A run reached a cap on each run. */
  isCap: boolean;
  /** It is in the inbox, from which it can be cleared. */
  isOpen: boolean;
};

/** The ways to answer a budget's warning or stop. */
export function IncidentButtons({ incidentId, isStop, isCap, isOpen }: Props) {
  const companyId = useCompany().id;
  const [dialog, setDialog] = useState<"raise" | "override">();
  const keep = useAction(() => resolveIncident(companyId, incidentId, { action: "keep_paused" }));
  const runAgain = useAction(() => resolveIncident(companyId, incidentId, { action: "override_once" }), {
    done: "The next run may start, under the same cap",
  });
  if (!useMay()("admin")) return null;
  return (
    <>
      {isOpen && (
        <Button busy={keep.isPending} onClick={() => keep.mutate()}>
          {isStop ? "Keep paused" : "Dismiss"}
        </Button>
      )}
      {isStop && isCap && (
        <Button busy={runAgain.isPending} onClick={() => runAgain.mutate()}>
          Allow one more run
        </Button>
      )}
      {isStop && !isCap && <Button onClick={() => setDialog("override")}>Allow more once</Button>}
      <Button onClick={() => setDialog("raise")}>{isCap ? "Raise cap" : "Raise budget"}</Button>
      <Suspense>
        {dialog && <IncidentDialog incidentId={incidentId} kind={dialog} onClose={() => setDialog(undefined)} />}
      </Suspense>
    </>
  );
}

import { Check } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import type { Verdict } from "./VerdictDialog";

const VerdictDialog = lazy(() => import("./VerdictDialog"));

type Props = { issueId: string; identifier: string; revision: number; mayApprove: boolean };

/** For work that was handed in under stages or checks. `revision` is the one that the page shows. */
export function VerdictButtons({ issueId, identifier, revision, mayApprove }: Props) {
  const [verdict, setVerdict] = useState<Verdict>();
  const open = (approves: boolean) => setVerdict({ issueId, identifier, seen: revision, approves });
  return (
    <Only least="member">
      <Button onClick={() => open(false)}>Request changes</Button>
      {mayApprove && (
        <Button look="primary" icon={Check} onClick={() => open(true)}>
          Approve
        </Button>
      )}
      <Suspense>{verdict && <VerdictDialog {...verdict} onClose={() => setVerdict(undefined)} />}</Suspense>
    </Only>
  );
}

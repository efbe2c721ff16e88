import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import { At } from "@/design/Time";
import { HeldTasks } from "@/domain/HeldTasks";
import { RetryButton } from "@/domain/Remedies";
import { WithCode } from "@/domain/WithCode";
import { Notice } from "../task/Notice";

/** For an agent whose runs wait until an escalation is settled. */
export function Held({ escalationId }: { escalationId: string }) {
  const escalation = useLiveQuery(
    ["escalation", escalationId],
    () => ok(api.GET("/api/escalations/{escalationId}", { params: { path: { escalationId } } })),
    { on: ["issue", "run", "agent"] },
  ).data;
  if (!escalation) return null;
  const cause = escalation.kind === "setup" ? "it cannot run as it is set up" : "they keep failing";
  return (
    <Notice
      label="Held"
      message={<WithCode text={`Its runs are held, because ${cause}. ${escalation.detail}`} />}
      note={
        <>
          Since <At time={escalation.createdAt} />.{" "}
          {escalation.withBoard ? "Fix the cause, then retry." : `${escalation.askedAgentName} is being asked.`}
        </>
      }
      actions={<RetryButton escalationId={escalationId} />}
    >
      <HeldTasks escalation={escalation} />
    </Notice>
  );
}

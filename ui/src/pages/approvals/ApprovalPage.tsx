import { Link } from "@tanstack/react-router";
import { api, ok } from "@/api/client";
import { shownName } from "@/api/people";
import { useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import { Fact, Facts, Page, Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { Ago, At } from "@/design/Time";
import { AgentLink } from "@/domain/AgentMarks";
import { IssueLink, StatusIcon } from "@/domain/IssueMarks";
import { usePaths } from "@/lib/paths";
import { usePathId } from "@/lib/url";
import { ApprovalState, askerOf, TYPES } from "./ApprovalList";
import { AskerActions } from "./AskerActions";
import { Decision } from "./Decision";
import { Discussion } from "./Discussion";
import { Proposal } from "./Proposal";
import { about, isOpen, useApproval, type Approval } from "./queries";

export default function ApprovalPage() {
  const query = useApproval(usePathId());
  return (
    <Page title={query.data?.title ?? "Approval"} up={{ label: "Approvals", to: usePaths().approvals }}>
      <Loaded query={query}>
        {(approval) => (
          <div className="mx-auto max-w-3xl space-y-6">
            <div className="space-y-2">
              <div className="flex flex-wrap items-center gap-2">
                <h2 className="min-w-0 flex-1 basis-56 text-lg font-semibold wrap-anywhere">{approval.title}</h2>
                <Only least="member">
                  {isOpen(approval) && approval.requestedByUserId && <AskerActions approval={approval} />}
                </Only>
              </div>
              <Standing approval={approval} />
            </div>
            <Proposal approval={approval} />
            {isOpen(approval) && <Decision approval={approval} />}
            {approval.issueIds.length > 0 && <LinkedTasks approvalId={approval.id} />}
            <Discussion approval={approval} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ approval }: { approval: Approval }) {
  const paths = usePaths();
  const { requestedByAgentId: askerId, decidedByName, decidedAt, expiresAt, agentId } = approval;
  return (
    <Facts>
      <Fact label="Status">
        <ApprovalState approval={approval} />
        {decidedByName && <span>by {shownName(decidedByName).replace(/^The board$/, "the board")}</span>}
        {decidedAt && <Ago time={decidedAt} />}
      </Fact>
      {approval.decisionNote && (
        <Fact label="Note">
          <span className="whitespace-pre-wrap">{approval.decisionNote}</span>
        </Fact>
      )}
      <Fact label="Type">
        {TYPES[approval.type]}
        {approval.revision > 1 && <span className="text-muted">· revision {approval.revision}</span>}
        {agentId && (
          <Link to={paths.agent(agentId)} className="text-accent underline">
            See the agent
          </Link>
        )}
      </Fact>
      <Fact label="Asked by">
        {askerId ? <AgentLink id={askerId} name={askerOf(approval)} /> : askerOf(approval)}
        <Ago time={approval.createdAt} />
      </Fact>
      {isOpen(approval) && expiresAt && (
        <Fact label="Expires">
          <At time={expiresAt} />
        </Fact>
      )}
    </Facts>
  );
}

function LinkedTasks({ approvalId }: { approvalId: string }) {
  const tasks = useLiveQuery(
    ["approval-tasks", approvalId],
    () => ok(api.GET("/api/approvals/{approvalId}/issues", about(approvalId))),
    { on: ["approval", "issue"] },
  );
  return (
    <Section title="Tasks">
      <Loaded query={tasks}>
        {(all) => (
          <ul className="card divide-y">
            {all.map(({ id, status, identifier, title }) => (
              <li key={id} className="row">
                <StatusIcon status={status} />
                <IssueLink identifier={identifier} title={title} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

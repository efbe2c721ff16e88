import { Stamp } from "lucide-react";
import { useState } from "react";
import { PAGE_LIMIT } from "@/api/client";
import { Button } from "@/design/Button";
import { Select } from "@/design/Form";
import { Page, Section } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { useUrlState } from "@/lib/url";
import { choicesOf, words } from "@/lib/words";
import ApprovalList from "./ApprovalList";
import { OPEN, useApprovals, type Approval } from "./queries";

const OVER: Approval["status"][] = ["approved", "rejected", "cancelled", "expired"];
const STATUSES = [...OPEN, ...OVER];
const AT_A_TIME = 50;

export default function ApprovalsPage() {
  const [url, setUrl] = useUrlState<"status">();
  const status = STATUSES.find((each) => each === url.status);
  const filter = (
    <Select
      aria-label="Status"
      className="w-auto"
      none="Any status"
      choices={choicesOf(STATUSES)}
      value={status ?? ""}
      onChange={(event) => setUrl({ status: event.target.value })}
    />
  );
  return (
    <Page title="Approvals" toolbar={filter}>
      {status ? (
        <Group key={status} title={words(status)} statuses={[status]} empty="No request has this status" />
      ) : (
        <>
          <Group title="Open" statuses={OPEN} empty="Nothing waits for approval" />
          <Group title="Earlier" statuses={OVER} />
        </>
      )}
    </Page>
  );
}

/** Without `empty`, it is left out when it has nothing. */
function Group({ title, statuses, empty }: { title: string; statuses: string[]; empty?: string }) {
  const [limit, setLimit] = useState(AT_A_TIME);
  const query = useApprovals({ status: statuses.join(), limit }, { keepPrevious: true });
  if (!empty && !query.data?.length && !query.error) return null;
  return (
    <Section title={title}>
      <Loaded query={query}>
        {(approvals) =>
          approvals.length ? (
            <ApprovalList approvals={approvals} />
          ) : (
            <div className="card">
              <Empty icon={Stamp} title={empty!}>
                Agents ask here for hires, strategies, changes to agents and more budget.
              </Empty>
            </div>
          )
        }
      </Loaded>
      {query.data?.length === limit && limit < PAGE_LIMIT && (
        <Button className="mt-3" onClick={() => setLimit(limit + AT_A_TIME)}>
          Show older requests
        </Button>
      )}
    </Section>
  );
}

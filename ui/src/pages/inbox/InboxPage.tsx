import { allPages, api, ok } from "@/api/client";
import { INBOX_LIMIT, useInbox, useLiveQuery } from "@/api/queries";
import type { InboxItem } from "@/api/types";
import { Page } from "@/design/Page";
import { Loaded } from "@/design/States";
import { InboxList } from "./InboxList";

export default function InboxPage() {
  const inbox = useInbox();
  const branched = useBranched(inbox.data ?? []).data;
  return (
    <Page title="Inbox">
      <Loaded query={inbox}>
        {(items) => (
          <>
            <InboxList items={items} branched={branched} />
            {items.length === INBOX_LIMIT && <p className="text-muted">More will appear as you resolve these.</p>}
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** Which of the tasks in review have a branch to look at. It is asked again only when the reviews change. */
function useBranched(items: InboxItem[]) {
  const inReview = items.filter((item) => item.kind === "review").map((item) => item.issueId!);
  return useLiveQuery(
    ["branched", inReview],
    async (path) => {
      const worktrees = await allPages((page) =>
        ok(
          api.GET("/api/companies/{companyId}/execution-workspaces", {
            params: { path, query: { ...page, hasFolder: true } },
          }),
        ),
      );
      return inReview.filter((id) => worktrees.some((each) => each.issueId === id));
    },
    { on: [], enabled: inReview.length > 0, keepPrevious: true },
  );
}

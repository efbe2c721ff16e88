import { INBOX_LIMIT, useInbox } from "@/api/queries";
import { Page } from "@/design/Page";
import { Loaded } from "@/design/States";
import { InboxList } from "./InboxList";

export default function InboxPage() {
  return (
    <Page title="Inbox">
      <Loaded query={useInbox()}>
        {(items) => (
          <>
            <InboxList items={items} />
            {items.length === INBOX_LIMIT && <p className="text-muted">More will appear as you resolve these.</p>}
          </>
        )}
      </Loaded>
    </Page>
  );
}

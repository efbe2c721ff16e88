import { INBOX_LIMIT, useAttention } from "@/api/queries";
import { Page } from "@/design/Page";
import { Loaded } from "@/design/States";
import { InboxList } from "./InboxList";

export default function InboxPage() {
  const attention = useAttention();
  return (
    <Page title="Inbox">
      <Loaded query={attention}>
        {({ inbox }) => (
          <>
            <InboxList items={inbox} />
            {inbox.length === INBOX_LIMIT && <p className="text-muted">More will appear as you resolve these.</p>}
          </>
        )}
      </Loaded>
    </Page>
  );
}

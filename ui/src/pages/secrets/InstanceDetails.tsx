import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { ActivityLine } from "@/domain/ActivityLine";

// No socket tells of the instance's changes, so these are read again each time they are shown.
const FRESH = { staleTime: 0, meta: { on: ["secret"] } } as const;

export function MasterKey() {
  const [asking, setAsking] = useState(false);
  const key = useQuery({ queryKey: ["master-key"], queryFn: () => ok(api.GET("/api/instance/master-key")), ...FRESH });
  const rotate = useAction(() => ok(api.POST("/api/instance/master-key/rotate")), { done: "Master key replaced" });
  const replace = key.data?.id && <Button onClick={() => setAsking(true)}>Replace key</Button>;
  return (
    <Section title="Master key" aside={replace}>
      <div className="card">
        <Loaded query={key}>
          {({ id, file }) => (
            <p className="p-3 wrap-anywhere text-muted">
              {id ? "The key that encrypts all secrets is in " : "With the first secret, a key is made in "}
              <code className="text-ink">{file ?? "HEADCOUNT_MASTER_KEY"}</code>. Keep a copy of it: a backup of the
              database is not enough to get the secrets back.
            </p>
          )}
        </Loaded>
      </div>
      {asking && (
        <Confirm
          title="Replace the master key?"
          action="Replace the key"
          busy={rotate.isPending}
          onConfirm={() => rotate.mutate(undefined, { onSettled: () => setAsking(false) })}
          onClose={() => setAsking(false)}
        >
          {key.data?.file
            ? "Every secret is encrypted again with a new key. Runs carry on. Afterwards, copy the key file again."
            : "Every secret is encrypted again with the first key in HEADCOUNT_MASTER_KEY. Every server must have it."}
        </Confirm>
      )}
    </Section>
  );
}

export function InstanceActivity() {
  const query = { limit: 20 };
  const entries = useQuery({
    queryKey: ["instance-activity"],
    queryFn: () => ok(api.GET("/api/instance/activity", { params: { query } })),
    ...FRESH,
  });
  if (entries.data?.length === 0) return null;
  return (
    <Section title="Latest changes">
      <Loaded query={entries}>
        {(all) => (
          <ul className="card divide-y">
            {all.map((entry) => (
              <li key={entry.id} className="row">
                <ActivityLine entry={entry} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

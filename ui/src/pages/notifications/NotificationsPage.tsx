import { Link } from "@tanstack/react-router";
import { Bell, Ellipsis, KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { usePersonName } from "@/api/people";
import { Button, IconButton } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Confirm, Dialog } from "@/design/Dialog";
import { Badge } from "@/design/Marks";
import { Menu, MenuItem } from "@/design/Menu";
import { Page } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { Ago, At } from "@/design/Time";
import { counted } from "@/lib/format";
import { ChannelDialog } from "./ChannelDialog";
import { about, KINDS, useChannels, useDeliveries, type Channel } from "./queries";

const STATES = {
  pending: ["Waiting", "warn"],
  delivered: ["Delivered", "good"],
  failed: ["Failed", "bad"],
  dropped: ["Settled first", "muted"],
} as const;

export default function NotificationsPage() {
  const channels = useChannels();
  const [editing, setEditing] = useState<{ channel?: Channel }>();
  const [secret, setSecret] = useState<string | null>(null);
  const onSaved = (saved: Channel) => setSecret(saved.signingSecret);
  const create = (
    <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
      New channel
    </Button>
  );
  return (
    <Page title="Notifications" actions={create}>
      <Loaded query={channels}>
        {(all) =>
          all.length ? (
            <ul className="card divide-y">
              {all.map((channel) => (
                <ChannelRow
                  key={channel.id}
                  channel={channel}
                  onEdit={() => setEditing({ channel })}
                  onSaved={onSaved}
                />
              ))}
            </ul>
          ) : (
            <Empty icon={Bell} title="Nothing is sent anywhere">
              Add Slack, Discord, ntfy, email or a webhook, and you hear when something comes into your inbox, with a
              link to it.
            </Empty>
          )
        }
      </Loaded>
      {editing && <ChannelDialog {...editing} onSaved={onSaved} onClose={() => setEditing(undefined)} />}
      {secret && !editing && (
        <Dialog title="Signing secret" onClose={() => setSecret(null)}>
          <div className="space-y-3">
            <p>Your receiver checks each request with this. Copy it now. It is not shown again.</p>
            <Copyable label="secret" text={secret} />
            <div className="flex justify-end">
              <Button look="primary" onClick={() => setSecret(null)}>
                Done
              </Button>
            </div>
          </div>
        </Dialog>
      )}
    </Page>
  );
}

type RowProps = { channel: Channel; onEdit: () => void; onSaved: (channel: Channel) => void };

function ChannelRow({ channel, onEdit, onSaved }: RowProps) {
  const [isOpen, setOpen] = useState(Boolean(channel.lastError));
  const [asking, setAsking] = useState<"delete" | "rotate">();
  const close = () => setAsking(undefined);
  const test = useAction(() => ok(api.POST("/api/notification-channels/{channelId}/test", about(channel))), {
    onDone: () => setOpen(true),
  });
  const remove = useAction(() => ok(api.DELETE("/api/notification-channels/{channelId}", about(channel))));
  const rotate = useAction(
    async () => onSaved(await ok(api.POST("/api/notification-channels/{channelId}/rotate-secret", about(channel)))),
    { onDone: close },
  );
  const facts = [KINDS[channel.kind].label, channel.host, usePersonName()(channel.userId)];
  return (
    <li className="space-y-2 p-3">
      <div className="flex flex-wrap items-center gap-2">
        <div className="min-w-0 flex-1 max-sm:basis-full">
          <p className="truncate font-medium">{channel.name}</p>
          <p className="truncate text-xs text-muted">{facts.join(" · ")}</p>
        </div>
        {!channel.enabled ? <Badge tone="muted">Off</Badge> : channel.lastError && <Badge tone="bad">Failing</Badge>}
        <Button aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          History
        </Button>
        <Button disabled={!channel.enabled} busy={test.isPending} onClick={() => test.mutate()}>
          Test
        </Button>
        <Menu trigger={<IconButton label={`More for ${channel.name}`} icon={Ellipsis} />}>
          <MenuItem icon={Pencil} onSelect={onEdit}>
            Edit
          </MenuItem>
          {channel.kind === "webhook" && (
            <MenuItem icon={KeyRound} onSelect={() => setAsking("rotate")}>
              New signing secret
            </MenuItem>
          )}
          <MenuItem icon={Trash2} onSelect={() => setAsking("delete")}>
            Delete
          </MenuItem>
        </Menu>
      </div>
      {isOpen && <History channel={channel} />}
      {asking === "delete" && (
        <Confirm
          title={`Delete ${channel.name}?`}
          action="Delete channel"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={close}
        >
          Its address and its history go with it.
        </Confirm>
      )}
      {asking === "rotate" && (
        <Confirm
          title="Replace the signing secret?"
          action="Replace it"
          busy={rotate.isPending}
          onConfirm={() => rotate.mutate()}
          onClose={close}
        >
          What your receiver refuses until it has the new one is sent again.
        </Confirm>
      )}
    </li>
  );
}

function History({ channel }: { channel: Channel }) {
  const [limit, setLimit] = useState(20);
  const deliveries = useDeliveries(channel, limit);
  const retry = useAction((deliveryId: string) =>
    ok(
      api.POST("/api/notification-channels/{channelId}/deliveries/{deliveryId}/retry", {
        params: { path: { channelId: channel.id, deliveryId } },
      }),
    ),
  );
  return (
    <Loaded query={deliveries}>
      {(all) => (
        <>
          {!all.length && <p className="text-muted">Nothing has been sent in the last 30 days.</p>}
          <ul aria-label={`History of ${channel.name}`} className="divide-y rounded-md border empty:hidden">
            {all.map(({ id, status, title, path, attempts, lastError, nextAttemptAt, createdAt }) => (
              <li key={id} className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-1.5">
                <span className="w-22">
                  <Badge tone={STATES[status][1]}>{STATES[status][0]}</Badge>
                </span>
                <div className="min-w-0 flex-1 basis-48">
                  <Link to={path} className="link line-clamp-2 wrap-anywhere">
                    {title}
                  </Link>
                  {lastError && (
                    <p className="text-xs wrap-anywhere text-muted">
                      {lastError} {counted(attempts, "attempt")}
                      {nextAttemptAt && (
                        <>
                          , and the next at <At time={nextAttemptAt} />
                        </>
                      )}
                      .
                    </p>
                  )}
                </div>
                {lastError && status !== "dropped" && <Button onClick={() => retry.mutate(id)}>Retry</Button>}
                <Ago time={createdAt} />
              </li>
            ))}
          </ul>
          {all.length === limit && limit < 1000 && (
            <Button onClick={() => setLimit(Math.min(limit * 5, 1000))}>Show more</Button>
          )}
        </>
      )}
    </Loaded>
  );
}

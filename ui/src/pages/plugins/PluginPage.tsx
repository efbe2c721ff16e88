import { useNavigate } from "@tanstack/react-router";
import clsx from "clsx";
import { CircleArrowUp, Ellipsis, RefreshCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { changed } from "@/api/cache";
import { Only, useMay } from "@/api/rights";
import { Button, IconButton } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { Menu, MenuItem } from "@/design/Menu";
import { Fact, Facts, Page, Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { At } from "@/design/Time";
import { counted } from "@/lib/format";
import { usePaths } from "@/lib/paths";
import { usePathId } from "@/lib/url";
import { InstallDialog } from "./InstallDialog";
import { PluginStatus } from "./PluginStatus";
import { about, usePlugin, usePluginLog, type PluginDetail } from "./queries";
import { SettingsForm } from "./SettingsForm";

type Props = { plugin: PluginDetail };

export default function PluginPage() {
  const query = usePlugin(usePathId());
  const actions = query.data && (
    <Only least="admin">
      <Actions plugin={query.data} />
    </Only>
  );
  return (
    <Page title={query.data?.name ?? "Plugin"} up={{ label: "Plugins", to: usePaths().plugins }} actions={actions}>
      <Loaded query={query}>
        {(plugin) => (
          <>
            <Health plugin={plugin} />
            {plugin.jobs.length > 0 && <Jobs plugin={plugin} />}
            {Object.keys(plugin.manifest.settings ?? {}).length > 0 && (
              <Section title="Settings">
                <SettingsForm key={plugin.digest} plugin={plugin} />
              </Section>
            )}
            <Only least="admin">
              <Log plugin={plugin} />
            </Only>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ plugin }: Props) {
  const [dialog, setDialog] = useState<"upgrade" | "remove">();
  const close = () => setDialog(undefined);
  const isOwner = useMay()("instance_owner");
  const navigate = useNavigate();
  const to = usePaths().plugins;
  const start = useAction(() => ok(api.POST("/api/plugins/{pluginId}/start", about(plugin))));
  const stop = useAction(() => ok(api.POST("/api/plugins/{pluginId}/stop", about(plugin))));
  const remove = useAction(async () => {
    await ok(api.DELETE("/api/plugins/{pluginId}", about(plugin)));
    await navigate({ to, ignoreBlocker: true });
  });
  const toggle = plugin.enabled ? stop : start;
  return (
    <>
      <Button busy={toggle.isPending} onClick={() => toggle.mutate()}>
        {plugin.enabled ? "Stop" : "Start"}
      </Button>
      <Menu trigger={<IconButton icon={Ellipsis} label="More actions" />}>
        <MenuItem icon={RefreshCw} onSelect={() => start.mutate()}>
          Restart
        </MenuItem>
        {isOwner && (
          <>
            <MenuItem icon={CircleArrowUp} onSelect={() => setDialog("upgrade")}>
              Upgrade
            </MenuItem>
            <MenuItem icon={Trash2} onSelect={() => setDialog("remove")}>
              Remove
            </MenuItem>
          </>
        )}
      </Menu>
      {dialog === "upgrade" && <InstallDialog plugin={plugin} onClose={close} />}
      {dialog === "remove" && (
        <Confirm
          title={`Remove ${plugin.name}?`}
          action="Remove"
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={close}
        >
          Its settings, its state and its log go with it. The tasks and comments that it made stay.
        </Confirm>
      )}
    </>
  );
}

function Health({ plugin }: Props) {
  const { manifest, eventsWaiting, nextEvent } = plugin;
  const tools = Object.keys(manifest.tools ?? {});
  return (
    <div className="space-y-3">
      <p className="text-base wrap-anywhere empty:hidden">{manifest.description}</p>
      <Facts>
        <Fact label="Health">
          <PluginStatus plugin={plugin} />
          {plugin.retryAt && plugin.enabled && (
            <span className="text-muted">
              starts again at <At time={plugin.retryAt} />
            </span>
          )}
        </Fact>
        {plugin.error && (
          <Fact label="Last crash">
            <span className="text-bad">{plugin.error}</span>
          </Fact>
        )}
        {Boolean(manifest.events?.length) && (
          <Fact label="Events">
            {eventsWaiting
              ? `${counted(eventsWaiting, "event")}${eventsWaiting >= 1000 ? " or more" : ""} waiting`
              : "Up to date"}
          </Fact>
        )}
        {plugin.eventError && nextEvent && <Stuck key={nextEvent.seq} plugin={plugin} {...nextEvent} />}
        <Fact label="Granted">{plugin.granted.join(", ") || "Nothing"}</Fact>
        {tools.length > 0 && <Fact label="Tools">{tools.join(", ")}</Fact>}
        <Fact label="Version">{manifest.version}</Fact>
        <Fact label="Source">{plugin.source}</Fact>
      </Facts>
    </div>
  );
}

function Stuck({ plugin, seq, action }: Props & { seq: number; action: string }) {
  const [asking, setAsking] = useState(false);
  const skip = useAction(() => ok(api.POST("/api/plugins/{pluginId}/skip-event", { ...about(plugin), body: { seq } })));
  return (
    <Fact label="Stuck on">
      <span>
        Event {seq} ({action}), after {counted(plugin.eventFailures, "attempt")}.{" "}
        <span className="text-bad">{plugin.eventError}</span>
      </span>
      <Only least="admin">
        <Button onClick={() => setAsking(true)}>Skip this event</Button>
      </Only>
      {asking && (
        <Confirm
          title="Skip this event?"
          action="Skip"
          busy={skip.isPending}
          onConfirm={() => skip.mutate()}
          onClose={() => setAsking(false)}
        >
          The plugin will never get it, and goes on to the next.
        </Confirm>
      )}
    </Fact>
  );
}

function Jobs({ plugin }: Props) {
  const run = useAction(
    (jobName: string) => {
      const path = { pluginId: plugin.id, jobName };
      return ok(api.POST("/api/plugins/{pluginId}/jobs/{jobName}/run", { params: { path } }));
    },
    { done: "The job is due now" },
  );
  return (
    <Section title="Jobs">
      <ul className="card divide-y">
        {plugin.jobs.map((job) => (
          <li key={job.name} className="row py-2">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p className="font-medium">{job.name}</p>
              <p className="text-xs text-muted">
                <code>{job.cron}</code> {job.timezone}
                {job.lastRunAt && (
                  <>
                    {" "}
                    · last <At time={job.lastRunAt} />
                  </>
                )}
                {job.nextRunAt && (
                  <>
                    {" "}
                    · next <At time={job.nextRunAt} />
                  </>
                )}
              </p>
              {job.error && <p className="text-xs text-bad">{job.error}</p>}
            </div>
            <Only least="admin">
              <Button aria-label={`Run now: ${job.name}`} onClick={() => run.mutate(job.name)}>
                Run now
              </Button>
            </Only>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Log({ plugin }: Props) {
  const log = usePluginLog(plugin.id);
  const refresh = (
    <Button icon={RefreshCw} onClick={() => changed(["plugin"])}>
      Refresh
    </Button>
  );
  return (
    <Section title="Log" aside={refresh}>
      <Loaded query={log}>
        {(lines) => (
          // Reversed, so that it opens at its end and stays there.
          <div
            role="log"
            aria-label="Lines"
            tabIndex={0}
            className="card flex max-h-96 flex-col-reverse overflow-y-auto p-3"
          >
            <div className="font-mono text-xs">
              {lines.map(({ seq, createdAt, source, text }) => (
                <p key={seq} className="flex gap-3">
                  <span className="text-muted">
                    <At time={createdAt} />
                  </span>
                  <span
                    className={clsx(
                      "min-w-0 wrap-anywhere whitespace-pre-wrap",
                      source === "headcount" && "font-semibold",
                    )}
                  >
                    {text}
                  </span>
                </p>
              ))}
              {!lines.length && <p className="font-sans text-muted">Nothing yet.</p>}
            </div>
          </div>
        )}
      </Loaded>
    </Section>
  );
}

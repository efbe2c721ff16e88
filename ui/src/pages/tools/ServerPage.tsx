import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Only } from "@/api/rights";
import { Button } from "@/design/Button";
import { Page } from "@/design/Page";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { usePaths } from "@/lib/paths";
import { usePathId } from "@/lib/url";
import { Calls } from "./Calls";
import { Grants } from "./Grants";
import { about, useServer } from "./queries";
import { ServerDialog } from "./ServerDialog";
import { ServerState, whereItIs } from "./ServerMarks";

export default function ServerPage() {
  const id = usePathId();
  const query = useServer(id);
  const paths = usePaths();
  const navigate = useNavigate();
  const [editing, setEditing] = useState(false);
  const refresh = useAction(() => ok(api.POST("/api/tool-servers/{toolServerId}/refresh", about(id))));
  const actions = query.data && (
    <Only least="admin">
      {!query.data.pluginId && (
        <Button busy={refresh.isPending} onClick={() => refresh.mutate()}>
          Refresh
        </Button>
      )}
      <Button onClick={() => setEditing(true)}>Edit</Button>
    </Only>
  );
  return (
    <Page title={query.data?.name ?? "Tool server"} up={{ label: "Tools", to: paths.tools }} actions={actions}>
      <Loaded query={query}>
        {(server) => (
          <>
            <div className="space-y-2">
              <p className="flex flex-wrap items-center gap-x-3 gap-y-1 text-xs text-muted">
                <span className="font-mono wrap-anywhere">{whereItIs(server)}</span>
                {server.refreshedAt && (
                  <span>
                    Refreshed <Ago time={server.refreshedAt} />
                  </span>
                )}
                <ServerState server={server} />
              </p>
              {server.refreshError && (
                <p role="status" className="card px-3 py-2 wrap-anywhere whitespace-pre-wrap text-bad">
                  {server.refreshError}
                </p>
              )}
            </div>
            <Grants serverId={id} />
            <Calls filter={{ serverId: id }} />
            {editing && (
              <ServerDialog
                server={server}
                onDeleted={() => void navigate({ to: paths.tools })}
                onClose={() => setEditing(false)}
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

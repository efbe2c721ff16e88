import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useMay } from "@/api/rights";
import { Button } from "@/design/Button";
import { Confirm } from "@/design/Dialog";
import { paramsOf, type Place } from "./branch";

export function CleanUp({ place }: { place: Place }) {
  const [asking, setAsking] = useState(false);
  const clean = useAction(
    () => ok(api.POST("/api/execution-workspaces/{executionWorkspaceId}/clean-up", { params: paramsOf(place) })),
    { inline: true, done: "The worktree is cleaned up", onDone: () => setAsking(false) },
  );
  function ask() {
    clean.reset();
    setAsking(true);
  }
  if (!useMay()("member")) return null;
  return (
    <>
      <Button onClick={ask}>Clean up</Button>
      {asking && (
        <Confirm
          title={`Clean up the worktree of ${place.issueIdentifier}?`}
          action="Clean up"
          busy={clean.isPending}
          onConfirm={() => clean.mutate()}
          onClose={() => setAsking(false)}
        >
          Its folder is deleted. Its files are first saved in a snapshot that you can restore, apart from those that git
          ignores.
          {clean.error && (
            <p role="alert" className="mt-3 wrap-anywhere text-bad">
              {clean.error.message}
            </p>
          )}
        </Confirm>
      )}
    </>
  );
}

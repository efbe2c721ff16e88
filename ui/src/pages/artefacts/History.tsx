import { RotateCcw } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { usePersonName } from "@/api/people";
import { useAgentLookup, useLiveQuery } from "@/api/queries";
import { Only } from "@/api/rights";
import type { Document, Revision } from "@/api/types";
import { Button } from "@/design/Button";
import { Field, Select } from "@/design/Form";
import { Markdown } from "@/design/Markdown";
import { ViewSwitch } from "@/design/Page";
import { Loaded } from "@/design/States";
import { Ago } from "@/design/Time";
import { TextDiff } from "./TextDiff";

const PAGE = 100;

const VIEWS = [
  { value: "changes", label: "Changes" },
  { value: "rendered", label: "Rendered" },
];

/** From revision `newest` downwards. A revision never changes, so neither does the answer. */
function readRevisions({ issueId, key }: Document, newest: number, limit: number, includeBody: boolean) {
  const params = { path: { issueId, key }, query: { before: newest + 1, limit, includeBody } };
  return ok(api.GET("/api/issues/{issueId}/documents/{key}/revisions", { params }));
}

type Props = { document: Document; startAt?: number; onRestored: (saved: Document) => void };

export function History({ document, startAt, onRestored }: Props) {
  const latest = document.latestRevisionNumber;
  const [number, setNumber] = useState(startAt ?? latest);
  const [against, setAgainst] = useState(number - 1);
  const [view, setView] = useState(number > 1 ? "changes" : "rendered");
  const agentOf = useAgentLookup();
  const personName = usePersonName();
  const author = (revision: Revision) =>
    agentOf(revision.createdByAgentId)?.name ?? personName(revision.createdByUserId);

  const recent = useLiveQuery(["revisions", document.id, latest], () => readRevisions(document, latest, PAGE, false), {
    on: [],
    keepPrevious: true,
  }).data;
  const pair = useLiveQuery(
    ["revision-pair", document.id, number, against],
    () => Promise.all([number, against].map(async (each) => (await readRevisions(document, each, 1, true))[0])),
    { on: [], keepPrevious: true },
  );
  const restore = useAction(
    (revisionId: string) => {
      const params = { path: { issueId: document.issueId, key: document.key, revisionId } };
      const body = { baseRevisionId: document.latestRevisionId };
      return ok(api.POST("/api/issues/{issueId}/documents/{key}/revisions/{revisionId}/restore", { params, body }));
    },
    { done: (saved) => `Restored as revision ${saved.latestRevisionNumber}`, onDone: onRestored },
  );

  // Older ones are offered by number alone.
  const choices = Array.from({ length: latest }, (_, index) => {
    const known = recent?.find((each) => each.revisionNumber === latest - index);
    const parts = [latest - index, known && author(known), known?.changeSummary];
    return { value: String(latest - index), label: parts.filter(Boolean).join(" · ") };
  });

  function choose(next: number) {
    setNumber(next);
    setAgainst(next - 1);
  }

  return (
    <div className="space-y-3">
      <div className="grid grid-cols-2 gap-3">
        <Field label="Revision">
          <Select choices={choices} value={number} onChange={({ target }) => choose(Number(target.value))} />
        </Field>
        <Field label="Compared with">
          <Select
            choices={[...choices, { value: "0", label: "An empty page" }]}
            value={against}
            onChange={({ target }) => {
              setAgainst(Number(target.value));
              setView("changes");
            }}
          />
        </Field>
      </div>
      <Loaded query={pair}>
        {([shown, other]) =>
          shown && (
            <>
              <div className="flex flex-wrap items-center gap-2">
                <ViewSwitch label="Show" choices={VIEWS} value={view} onChange={setView} />
                <span className="flex flex-1">
                  <Ago time={shown.createdAt} />
                </span>
                {shown.revisionNumber < latest && (
                  <Only least="member">
                    <Button icon={RotateCcw} busy={restore.isPending} onClick={() => restore.mutate(shown.id)}>
                      Restore revision {shown.revisionNumber}
                    </Button>
                  </Only>
                )}
              </div>
              {view === "changes" && other && other.title !== shown.title && (
                <p className="wrap-anywhere text-muted">
                  The title changed from “{other.title ?? other.key}” to “{shown.title ?? shown.key}”.
                </p>
              )}
              {view === "changes" ? (
                <TextDiff before={other?.body ?? ""} after={shown.body!} />
              ) : (
                <Markdown document>{shown.body!}</Markdown>
              )}
            </>
          )
        }
      </Loaded>
    </div>
  );
}

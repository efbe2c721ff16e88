import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";
import { useSettled } from "@/lib/debounce";
import type { pathsOf } from "@/lib/paths";

export type Hit = Schemas["SearchHit"];

export const PAGE = 25;

/** While the next answer loads, the last one stays. Its `q` says which text it is for. */
export function useSearch(text: string, kind?: Hit["kind"], offset = 0) {
  const q = useSettled(text.trim());
  // One more than a page, to know whether there is another.
  const query = { q, kind, offset, limit: PAGE + 1 };
  return useLiveQuery(
    ["search", query],
    async (path) => ({ q, hits: await ok(api.GET("/api/companies/{companyId}/search", { params: { path, query } })) }),
    { on: ["issue"], enabled: Boolean(q), keepPrevious: true },
  );
}

export function placeOf(hit: Hit, paths: ReturnType<typeof pathsOf>) {
  const search = { document: hit.documentKey ?? "", comment: hit.kind === "comment" ? hit.id : "" };
  return { to: paths.task(hit.issue.identifier), search };
}

/** Where the words were found, with them marked. */
export function Snippet({ hit }: { hit: Hit }) {
  const letters = [...hit.snippet];
  const edges = [0, ...hit.highlights.flat()];
  const source = { issue: "", comment: "Comment", document: hit.documentTitle ?? hit.documentKey }[hit.kind];
  return (
    <>
      {source && <span className="font-medium">{source} · </span>}
      {edges.map((start, index) => {
        const text = letters.slice(start, edges[index + 1]).join("");
        return index % 2 ? (
          <mark key={index} className="rounded-xs bg-warn/20 text-ink">
            {text}
          </mark>
        ) : (
          text
        );
      })}
    </>
  );
}

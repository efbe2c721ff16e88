import { Link } from "@tanstack/react-router";
import { Search, SearchX } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { Button } from "@/design/Button";
import { Page, ViewSwitch } from "@/design/Page";
import { Empty, Loaded } from "@/design/States";
import { StatusIcon } from "@/domain/IssueMarks";
import { usePaths } from "@/lib/paths";
import { useUrlState } from "@/lib/url";
import { PAGE, placeOf, Snippet, useSearch, type Hit } from "./hits";

const KINDS: { value: Hit["kind"] | ""; label: string }[] = [
  { value: "", label: "All" },
  { value: "issue", label: "Tasks" },
  { value: "comment", label: "Comments" },
  { value: "document", label: "Documents" },
];

const LAST_PAGE = 40;

export default function SearchPage() {
  const [url, setUrl] = useUrlState<"q" | "kind" | "page">();
  // The URL follows a moment behind the keys, so while they are pressed the box keeps its own text.
  const [typed, setTyped] = useState<string>();
  const text = (url.q ?? "").slice(0, 200);
  const kind = KINDS.find((each) => each.value === url.kind)?.value ?? "";
  const page = Math.min(Math.max(parseInt(url.page ?? "") || 1, 1), LAST_PAGE);
  const query = useSearch(text, kind || undefined, (page - 1) * PAGE);
  const turnTo = (next: number) => setUrl({ page: next > 1 ? String(next) : "" });

  const toolbar = (
    <>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search tasks, comments and documents…"
        autoFocus
        maxLength={200}
        data-stop
        className="control md:max-w-md"
        value={typed ?? text}
        onChange={({ target }) => {
          setTyped(target.value);
          setUrl({ q: target.value, page: "" });
        }}
        onBlur={() => setTyped(undefined)}
        onKeyDown={step}
      />
      <ViewSwitch label="Kind" choices={KINDS} value={kind} onChange={(next) => setUrl({ kind: next, page: "" })} />
    </>
  );

  return (
    <Page title="Search" toolbar={toolbar}>
      {text.trim() ? (
        <Loaded query={query}>
          {({ hits }) => (
            <div className="space-y-3">
              <Hits hits={hits.slice(0, PAGE)} />
              <div className="flex gap-2">
                {page > 1 && <Button onClick={() => turnTo(page - 1)}>Previous</Button>}
                {hits.length > PAGE && page < LAST_PAGE && <Button onClick={() => turnTo(page + 1)}>Next</Button>}
              </div>
            </div>
          )}
        </Loaded>
      ) : (
        <Empty icon={Search} title="Search everything written">
          Titles, descriptions, comments and documents, in any language.
        </Empty>
      )}
    </Page>
  );
}

function Hits({ hits }: { hits: Hit[] }) {
  const paths = usePaths();
  if (!hits.length) {
    return (
      <Empty icon={SearchX} title="Nothing matches">
        Every word must be there. Try fewer, or only their beginnings.
      </Empty>
    );
  }
  return (
    <ul aria-label="Results" className="card divide-y overflow-hidden" onKeyDown={step}>
      {hits.map((hit) => (
        <li key={hit.id}>
          <Link {...placeOf(hit, paths)} data-stop className="block space-y-0.5 px-3 py-2.5 hover:bg-hover">
            <span className="flex items-center gap-2">
              <StatusIcon status={hit.issue.status} />
              <span className="shrink-0 text-muted">{hit.issue.identifier}</span>{" "}
              <span className="truncate font-medium">{hit.issue.title}</span>
            </span>
            <span className="line-clamp-3 pl-5.5 wrap-anywhere text-muted">
              <Snippet hit={hit} />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}

/** The arrows move between the box and the results. */
function step(event: KeyboardEvent) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by || event.nativeEvent.isComposing) return;
  event.preventDefault();
  const stops = [...document.querySelectorAll<HTMLElement>("[data-stop]")];
  stops[stops.indexOf(event.target as HTMLElement) + by]?.focus();
}

import { useNavigate } from "@tanstack/react-router";
import { Command } from "cmdk";
import { Building2, Plus, Search, SunMoon, UserPlus, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { employed, useAgents, useCompanies } from "@/api/queries";
import { useMay } from "@/api/rights";
import { Dialog } from "@/design/Dialog";
import { Avatar, Key } from "@/design/Marks";
import { StatusIcon } from "@/domain/IssueMarks";
import { pathsOf, usePaths, WIZARD_PATH } from "@/lib/paths";
import { setTheme, THEMES } from "@/lib/theme";
import { placeOf, Snippet, useSearch } from "@/pages/search/hits";
import { useOpen, usePlaces } from "./commands";

type Entry = { id: string; label: string; detail?: ReactNode; mark: ReactNode; keys?: string; run: () => void };

const PER_GROUP = 9;

const icon = (Icon: LucideIcon) => <Icon size={15} className="text-muted" />;

function useEntries(text: string): Record<string, Entry[]> {
  const paths = usePaths();
  const open = useOpen();
  const navigate = useNavigate();
  const go = (to: string) => () => void navigate({ to });
  const entry = (label: string, Icon: LucideIcon, run: () => void, keys?: string) => ({
    id: label,
    label,
    mark: icon(Icon),
    run,
    keys,
  });
  const wanted = text.trim().toLowerCase();
  const matching = (entries: Entry[]) => entries.filter((each) => each.label.toLowerCase().includes(wanted));
  const answer = useSearch(text).data;
  const hits = (wanted && answer ? answer.hits : [])
    // While the next answer loads, the last one must not offer what no longer matches.
    .filter(
      ({ issue, snippet }) =>
        answer!.q === text.trim() || `${issue.identifier} ${issue.title} ${snippet}`.toLowerCase().includes(wanted),
    )
    .slice(0, PER_GROUP - 1);
  const searchPage = () => void navigate({ to: paths.search, search: { q: text.trim() } });
  const agents = employed(useAgents().data);
  const companies = useCompanies().data ?? [];
  const places = usePlaces();
  const may = useMay();

  return {
    Actions: matching([
      ...(may("member") ? [entry("New task", Plus, () => open({ kind: "new-task" }), "C")] : []),
      ...(may("admin") ? [entry("Hire an agent", UserPlus, () => open({ kind: "new-agent" }))] : []),
      entry("Search everything", Search, go(paths.search)),
    ]),
    "Go to": matching(places.map((to) => entry(to.label, to.icon, go(paths[to.path]), `G ${to.key.toUpperCase()}`))),
    Agents: matching(
      agents.map(({ id, name }) => ({
        id,
        label: name,
        mark: <Avatar name={name} size={16} />,
        run: go(paths.agent(id)),
      })),
    ),
    Tasks: [
      ...hits.map((hit) => ({
        id: hit.id,
        label: `${hit.issue.identifier} ${hit.issue.title}`,
        detail: (hit.kind !== "issue" || hit.highlights.length > 0) && <Snippet hit={hit} />,
        mark: <StatusIcon status={hit.issue.status} />,
        run: () => void navigate(placeOf(hit, paths)),
      })),
      ...(hits.length ? [entry("Show all results", Search, searchPage)] : []),
    ],
    Companies: matching([
      ...companies.map((each) => ({
        ...entry(`Switch to ${each.name}`, Building2, go(pathsOf(each).home)),
        id: each.id,
      })),
      ...(may("instance_owner") ? [entry("New company", Plus, go(WIZARD_PATH))] : []),
    ]),
    Theme: matching(THEMES.map((theme) => entry(`Use the ${theme} theme`, SunMoon, () => setTheme(theme)))),
  };
}

export function Palette({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const groups = Object.entries(useEntries(text)).filter(([, entries]) => entries.length);
  return (
    <Dialog title="Command palette" onClose={onClose} bare>
      <Command label="Command palette" shouldFilter={false} vimBindings={false} loop>
        <Command.Input
          value={text}
          onValueChange={setText}
          maxLength={200}
          placeholder="Search, or find an agent or a command…"
          className="w-full border-b px-4 py-3 text-[16px] outline-none md:text-base"
        />
        <Command.List className="max-h-96 overflow-y-auto p-1.5">
          {groups.map(([heading, entries]) => (
            <Command.Group
              key={heading}
              heading={<span className="block px-2 py-1.5 text-xs text-muted">{heading}</span>}
            >
              {entries.slice(0, PER_GROUP).map(({ id, label, detail, mark, keys, run }) => (
                <Command.Item
                  key={id}
                  value={id}
                  className="option"
                  onSelect={() => {
                    onClose();
                    run();
                  }}
                >
                  <span aria-hidden className="flex">
                    {mark}
                  </span>
                  <span className="min-w-0 flex-1 py-1">
                    <span className="block truncate">{label}</span>
                    {detail && <span className="block truncate text-xs text-muted">{detail}</span>}
                  </span>
                  <span className="hidden md:block">{keys && <Key>{keys}</Key>}</span>
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
        {!groups.length && <p className="px-4 pb-4 text-muted">Nothing matches.</p>}
      </Command>
    </Dialog>
  );
}

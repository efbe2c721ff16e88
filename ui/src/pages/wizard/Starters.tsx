import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChevronRight, LoaderCircle } from "lucide-react";
import { useState } from "react";
import { api, newKey, ok } from "@/api/client";
import { Section } from "@/design/Page";
import { Loaded } from "@/design/States";
import { IMPORT_PATH } from "@/lib/paths";
import { useImport } from "../packages/useImport";

const ROW = "flex w-full items-center gap-3 p-3 text-left hover:bg-hover disabled:opacity-50";

/** Whole companies to begin from: those that come with Headcount, or a package of one's own. */
export function Starters() {
  const starters = useQuery({ queryKey: ["starters"], queryFn: () => ok(api.GET("/api/starters")) });
  const [key] = useState(newKey);
  const start = useImport();
  const keyFor = (slug: string) => `${key}-${slug}`;
  return (
    <Section title="Or begin with a whole team" className="mt-6 border-t pt-5">
      <div className="card divide-y overflow-hidden *:-outline-offset-2">
        <Loaded query={starters}>
          {(all) =>
            all.map(({ slug, name, description, agents }) => (
              <button
                key={slug}
                type="button"
                className={ROW}
                disabled={start.isPending}
                onClick={() => start.mutate({ source: { type: "starter", slug }, idempotencyKey: keyFor(slug) })}
              >
                <Offer
                  name={name}
                  aside={agents.map((agent) => agent.name).join(", ")}
                  about={description}
                  busy={start.isPending && start.variables.idempotencyKey === keyFor(slug)}
                />
              </button>
            ))
          }
        </Loaded>
        <Link to={IMPORT_PATH} className={ROW}>
          <Offer name="Import a package" about="From a folder, a zip or a git address." />
        </Link>
      </div>
    </Section>
  );
}

function Offer({ name, aside, about, busy }: { name: string; aside?: string; about: string | null; busy?: boolean }) {
  const Icon = busy ? LoaderCircle : ChevronRight;
  return (
    <>
      <span className="min-w-0 flex-1">
        <span className="flex flex-wrap items-baseline gap-x-2">
          <span className="font-medium">{name}</span>
          <span className="text-xs text-muted">{aside}</span>
        </span>
        <span className="block text-muted">{about}</span>
      </span>
      <Icon size={14} className={`shrink-0 text-muted ${busy ? "animate-spin" : ""}`} />
    </>
  );
}

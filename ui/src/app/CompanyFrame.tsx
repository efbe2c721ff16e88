import { Outlet, useNavigate, useParams } from "@tanstack/react-router";
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { CompanyContext, useCompany } from "@/api/company";
import { useLiveConnection } from "@/api/live";
import { useCompanies } from "@/api/queries";
import { useMay } from "@/api/rights";
import { Loading } from "@/design/States";
import { useShortcuts } from "@/lib/keys";
import { usePaths } from "@/lib/paths";
import { Banners } from "./Banners";
import { OpenContext, usePlaces, type Overlay } from "./commands";
import { LAST_COMPANY, NotFound } from "./Entrance";
import { BottomBar, Sidebar } from "./Navigation";
import { Palette } from "./Palette";

const NewTaskDialog = lazy(() => import("@/pages/tasks/NewTaskDialog"));
const NewAgentDialog = lazy(() => import("@/pages/agent/NewAgentDialog"));

export function CompanyFrame() {
  const { prefix } = useParams({ strict: false }) as { prefix?: string };
  const company = useCompanies().data?.find((each) => each.issuePrefix === prefix?.toUpperCase());
  if (!company) {
    return (
      <main className="flex h-dvh">
        <NotFound />
      </main>
    );
  }
  return (
    <CompanyContext value={company} key={company.id}>
      <Frame />
    </CompanyContext>
  );
}

function Frame() {
  const company = useCompany();
  const connection = useLiveConnection(company.id);
  const [overlay, setOverlay] = useState<Overlay | null>(null);
  const close = () => setOverlay(null);
  useGlobalKeys(setOverlay);
  useEffect(() => localStorage.setItem(LAST_COMPANY, company.id), [company.id]);

  // Listening starts before any fetch, so no change can fall between the two.
  if (connection === "opening") return <Loading />;
  return (
    <OpenContext value={setOverlay}>
      <div className="flex h-dvh flex-col md:flex-row">
        <Sidebar />
        <main className="flex min-h-0 min-w-0 flex-1 flex-col overflow-hidden bg-page md:my-2 md:mr-2 md:rounded-lg md:border">
          <Banners connection={connection} />
          <Outlet />
        </main>
        <BottomBar />
      </div>
      <Suspense>
        {overlay?.kind === "palette" && <Palette onClose={close} />}
        {overlay?.kind === "new-task" && <NewTaskDialog defaults={overlay.defaults} onClose={close} />}
        {overlay?.kind === "new-agent" && <NewAgentDialog reportsTo={overlay.reportsTo} onClose={close} />}
      </Suspense>
    </OpenContext>
  );
}

const CHORD_MS = 1500;

function useGlobalKeys(open: (change: (current: Overlay | null) => Overlay | null) => void) {
  const navigate = useNavigate();
  const paths = usePaths();
  const places = usePlaces();
  const may = useMay();
  const pressedGoAt = useRef(-Infinity);

  useShortcuts((key, event) => {
    const place = event.timeStamp - pressedGoAt.current < CHORD_MS && places.find((each) => each.key === key);
    pressedGoAt.current = key === "g" && !place ? event.timeStamp : -Infinity;
    if (place) void navigate({ to: paths[place.path] });
    else if (key === "c" && may("member")) open(() => ({ kind: "new-task" }));
    else if (key === "/" || key === "?") open(() => ({ kind: "palette" }));
    else return;
    event.preventDefault();
  });

  useEffect(() => {
    function toggle(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      // An open form keeps what was typed into it.
      open((current) => (current?.kind === "palette" ? null : (current ?? { kind: "palette" })));
    }
    document.addEventListener("keydown", toggle);
    return () => document.removeEventListener("keydown", toggle);
  }, [open]);
}

import { Link } from "@tanstack/react-router";
import { CirclePause, WifiOff, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useCompany } from "@/api/company";
import type { Connection } from "@/api/live";
import { usePaths } from "@/lib/paths";

function Banner({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }) {
  return (
    <div role="status" className="flex shrink-0 items-center gap-2 border-b bg-warn/10 px-4 py-2">
      <Icon size={14} className="shrink-0 text-warn" />
      <p>{children}</p>
    </div>
  );
}

/** What makes everything on the page mean something else. */
export function Banners({ connection }: { connection: Connection }) {
  const company = useCompany();
  const paths = usePaths();
  if (connection === "lost") {
    return <Banner icon={WifiOff}>Disconnected from the server, so this may be out of date. Reconnecting…</Banner>;
  }
  if (company.status === "active") return null;
  const spent = company.status === "paused" && company.pauseReason === "budget";
  return (
    <Banner icon={CirclePause}>
      {spent ? "This month's budget is spent" : `This company is ${company.status}`}, so no runs start.{" "}
      <Link to={paths.settings} className="font-medium underline">
        {spent ? "Raise the budget" : "Change that in settings"}
      </Link>
    </Banner>
  );
}

import { Link } from "@tanstack/react-router";
import { CirclePause, WifiOff, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useCompany } from "@/api/company";
import type { Connection } from "@/api/live";
import { useAttention } from "@/api/queries";
import { ResumeButton } from "@/domain/Brakes";
import { usePaths } from "@/lib/paths";

function Banner({ icon: Icon, action, children }: { icon: LucideIcon; action?: ReactNode; children: ReactNode }) {
  return (
    <div role="status" className="flex min-h-9 shrink-0 items-center gap-2 border-b bg-warn/10 px-4 py-1">
      <Icon size={14} className="shrink-0 text-warn" />
      <p className="flex-1">{children}</p>
      {action}
    </div>
  );
}

/** What makes everything on the page mean something else. */
export function Banners({ connection }: { connection: Connection }) {
  const instanceIsPaused = useAttention().data?.instancePausedAt;
  if (connection === "lost") {
    return <Banner icon={WifiOff}>Disconnected from the server, so this may be out of date. Reconnecting…</Banner>;
  }
  return (
    <>
      {instanceIsPaused && (
        <Banner icon={CirclePause} action={<ResumeButton scope="instance" name="all of Headcount" />}>
          All of Headcount is paused, so no runs start in any company.
        </Banner>
      )}
      <CompanyBanner />
    </>
  );
}

function CompanyBanner() {
  const company = useCompany();
  const paths = usePaths();
  if (company.status === "active") return null;
  if (company.status === "paused" && company.pauseReason === "manual") {
    return (
      <Banner icon={CirclePause} action={<ResumeButton scope={{ companyId: company.id }} name={company.name} />}>
        This company is paused, so no runs start.
      </Banner>
    );
  }
  const spent = company.status === "paused" && company.pauseReason === "budget";
  return (
    <Banner icon={CirclePause}>
      {spent ? "A budget of the company is spent" : `This company is ${company.status}`}, so no runs start.{" "}
      <Link to={spent ? paths.budgets : paths.settings} className="font-medium underline">
        {spent ? "Raise the budget" : "Change that in settings"}
      </Link>
    </Banner>
  );
}

import { Link, Navigate, Outlet } from "@tanstack/react-router";
import { SearchX } from "lucide-react";
import { lazy, Suspense } from "react";
import { ApiError } from "@/api/client";
import { useCompanies } from "@/api/queries";
import { buttonClass } from "@/design/Button";
import { Empty, Loaded } from "@/design/States";
import { pathsOf } from "@/lib/paths";

export const LAST_COMPANY = "company";

const SignInPage = lazy(() => import("@/pages/entry/SignInPage"));
const NoCompanyPage = lazy(() => import("@/pages/entry/NoCompanyPage"));

/** Everything is inside this, but for the pages of one-time links. */
export function SignedIn() {
  const companies = useCompanies();
  if (companies.error instanceof ApiError && companies.error.status === 401) {
    return (
      <Suspense>
        <SignInPage />
      </Suspense>
    );
  }
  if (companies.data) return <Outlet />;
  return (
    <main className="flex h-dvh">
      <Loaded query={companies}>{() => null}</Loaded>
    </main>
  );
}

/** `/` leads to the company last looked at. */
export function Entrance() {
  const companies = useCompanies().data ?? [];
  const company =
    companies.find((each) => each.id === localStorage.getItem(LAST_COMPANY)) ??
    companies.find((each) => each.status !== "archived") ??
    companies[0];
  return company ? (
    <Navigate to={pathsOf(company).home} replace />
  ) : (
    <Suspense>
      <NoCompanyPage />
    </Suspense>
  );
}

export function NotFound() {
  const home = (
    <Link to="/" className={buttonClass()}>
      Go home
    </Link>
  );
  return <Empty icon={SearchX} title="There is no such page" action={home} />;
}

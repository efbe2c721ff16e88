import { Link, Navigate, Outlet } from "@tanstack/react-router";
import { SearchX } from "lucide-react";
import { ApiError } from "@/api/client";
import { useCompanies } from "@/api/queries";
import { buttonClass } from "@/design/Button";
import { Copyable } from "@/design/Copyable";
import { Empty, Loaded } from "@/design/States";
import { pathsOf, WIZARD_PATH } from "@/lib/paths";

export const LAST_COMPANY = "company";

/** Everything is inside this. */
export function SignedIn() {
  const companies = useCompanies();
  const signedOut = companies.error instanceof ApiError && companies.error.status === 401;
  if (!signedOut && companies.data) return <Outlet />;
  return <main className="flex h-dvh">{signedOut ? <SignIn /> : <Loaded query={companies}>{() => null}</Loaded>}</main>;
}

function SignIn() {
  const expired = new URLSearchParams(location.search).get("signIn") === "expired";
  return (
    <div className="m-auto w-full max-w-sm space-y-3 p-6 text-center">
      <img src="/favicon.svg" alt="" className="mx-auto size-10" />
      <h1 className="text-lg font-semibold">Sign in to Headcount</h1>
      <p className="text-muted">
        {expired && "That link was already used, or is too old. "}
        Run this on the server's machine to get a link that signs you in.
      </p>
      <Copyable label="command" text="headcount open" />
    </div>
  );
}

/** `/` leads to the company last looked at, or to the wizard when there is none. */
export function Entrance() {
  const companies = useCompanies().data ?? [];
  const company =
    companies.find((each) => each.id === localStorage.getItem(LAST_COMPANY)) ??
    companies.find((each) => each.status !== "archived") ??
    companies[0];
  return <Navigate to={company ? pathsOf(company).home : WIZARD_PATH} replace />;
}

export function NotFound() {
  const home = (
    <Link to="/" className={buttonClass()}>
      Go home
    </Link>
  );
  return <Empty icon={SearchX} title="There is no such page" action={home} />;
}

import { lazy, Suspense, useState } from "react";
import type { Policy, Scope } from "./amounts";

const BudgetDialog = lazy(() => import("./BudgetDialog"));

/** Render `dialog`, and `open` it on a budget to edit or on what a new one is for. */
export function useBudgetDialog(known: Policy[] = []) {
  const [about, open] = useState<{ policy?: Policy; scope?: Scope }>();
  const dialog = (
    <Suspense>{about && <BudgetDialog {...about} known={known} onClose={() => open(undefined)} />}</Suspense>
  );
  return { open, dialog };
}

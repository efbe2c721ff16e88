import type { ReactNode } from "react";

/** The top of a page that belongs to no company. Its child is the way out. */
export function Masthead({ children }: { children: ReactNode }) {
  return (
    <div className="mb-8 flex h-9 items-center gap-2">
      <img src="/favicon.svg" alt="" className="size-6" />
      <span className="flex-1 text-base font-semibold">Headcount</span>
      {children}
    </div>
  );
}

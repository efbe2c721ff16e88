import type { ReactNode } from "react";

export function Setting({ title, about, children }: { title: string; about: string; children: ReactNode }) {
  return (
    <div className="flex items-center flex-wrap justify-between gap-x-4 gap-y-2 p-4">
      <div className="min-w-0 flex-1 basis-44">
        <p className="font-medium">{title}</p>
        <p className="text-muted">{about}</p>
      </div>
      <div className="flex shrink-0 gap-2">{children}</div>
    </div>
  );
}

import { Lock, SearchX, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "@/api/client";
import { Button } from "./Button";

type EmptyProps = { icon: LucideIcon; title: string; children?: ReactNode; action?: ReactNode };

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center gap-1 px-4 py-8 text-center">
      <Icon size={20} className="mb-1 text-muted" />
      <p className="font-medium">{title}</p>
      {children && <p className="wrap-anywhere text-muted">{children}</p>}
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div role="status" aria-label="Loading" className="w-full animate-pulse space-y-3 p-4">
      {["w-2/3", "w-1/2", "w-3/5"].map((width) => (
        <div key={width} className={`h-3.5 rounded bg-hover ${width}`} />
      ))}
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry: () => void }) {
  if (error instanceof ApiError && [404, 422].includes(error.status)) {
    return (
      <Empty icon={SearchX} title="Not found">
        It may have been deleted, or the address may be wrong.
      </Empty>
    );
  }
  if (error instanceof ApiError && error.status === 403) {
    return (
      <Empty icon={Lock} title="This is closed to you">
        {error.message}
      </Empty>
    );
  }
  return (
    <div role="alert" className="m-auto">
      <Empty icon={TriangleAlert} title="This could not be loaded" action={<Button onClick={retry}>Try again</Button>}>
        {error.message}
      </Empty>
    </div>
  );
}

type Query<T> = { data: T | undefined; error: Error | null; refetch: () => unknown };

/** A query's loading and error states. Data that we have stays on screen while the server is away. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  const gone = query.error instanceof ApiError && query.error.status === 404;
  if (query.data !== undefined && !gone) return children(query.data);
  return query.error ? <Failed error={query.error} retry={() => void query.refetch()} /> : <Loading />;
}

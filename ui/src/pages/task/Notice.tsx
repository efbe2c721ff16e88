import type { ReactNode } from "react";

type Props = {
  label: string;
  message: ReactNode;
  /** Small print under the message. */ note?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
};

/** Where the task stands, with what a person can do about it. */
export function Notice({ label, message, note, actions, children }: Props) {
  return (
    <section aria-label={label} className="space-y-2 rounded-lg border bg-sunken px-3 py-2">
      <div className="flex flex-wrap items-center gap-2">
        <div className="min-w-0 flex-1 basis-52 space-y-0.5 wrap-anywhere">
          <p>{message}</p>
          {note && <p className="text-xs text-muted">{note}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

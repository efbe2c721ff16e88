import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { useEffect, useId, useRef, type ReactNode } from "react";

type Props = {
  title: string;
  /** The page above this one. */
  up?: { label: string; to: string };
  actions?: ReactNode;
  /** A strip under the heading, for filters or tabs. */
  toolbar?: ReactNode;
  /** The content fills the page and does its own scrolling. Otherwise it is a padded column. */
  fill?: boolean;
  children: ReactNode;
};

export function Page({ title, up, actions, toolbar, fill, children }: Props) {
  useEffect(() => {
    document.title = `${title} · Headcount`;
  }, [title]);
  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <header className="flex min-h-12 shrink-0 items-center gap-2 border-b px-4 md:min-h-11">
        {up && (
          <Link to={up.to} className="flex max-w-40 shrink-0 items-center gap-1.5 py-2 text-muted hover:text-ink">
            <span className="truncate">{up.label}</span>
            <ChevronRight size={14} className="shrink-0" />
          </Link>
        )}
        <h1 className="min-w-0 flex-1 truncate text-base font-semibold">{title}</h1>
        {actions}
      </header>
      {toolbar && <div className="flex shrink-0 flex-wrap items-center gap-2 border-b px-4 py-2">{toolbar}</div>}
      {fill ? (
        <div className="relative flex min-h-0 flex-1 flex-col">{children}</div>
      ) : (
        <div className="relative min-h-0 flex-1 overflow-y-auto outline-none" tabIndex={0}>
          <div className="mx-auto max-w-5xl space-y-7 p-4 md:p-6">{children}</div>
        </div>
      )}
    </div>
  );
}

type SectionProps = { title: string; aside?: ReactNode; className?: string; children: ReactNode };

export function Section({ title, aside, className, children }: SectionProps) {
  const id = useId();
  return (
    <section aria-labelledby={id} className={clsx("min-w-0", className)}>
      <div className="mb-2 flex min-h-7 items-center justify-between gap-2">
        <h2 id={id} className="font-semibold">
          {title}
        </h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** Labelled values, each a `Fact`. */
export function Facts({ children }: { children: ReactNode }) {
  return <dl className="grid grid-cols-[6rem_minmax(0,1fr)] items-center gap-x-2 gap-y-1">{children}</dl>;
}

export function Fact({ label, children }: { label: string; children: ReactNode }) {
  return (
    <>
      <dt className="text-muted">{label}</dt>
      <dd className="flex min-h-7 min-w-0 flex-wrap items-center gap-x-1.5 wrap-anywhere">{children}</dd>
    </>
  );
}

type SwitchProps<T> = { label: string; value: T; choices: { value: T; label: string }[]; onChange: (value: T) => void };

/** A row of views of which one is showing. */
export function ViewSwitch<T extends string>({ label, value, choices, onChange }: SwitchProps<T>) {
  const row = useRef<HTMLDivElement>(null);
  // Only the row moves. scrollIntoView would move the page too.
  useEffect(() => {
    const chosen = row.current?.querySelector<HTMLElement>("[aria-pressed=true]");
    if (chosen) row.current!.scrollLeft = chosen.offsetLeft - (row.current!.clientWidth - chosen.offsetWidth) / 2;
  }, [value]);
  return (
    <div ref={row} role="group" aria-label={label} className="relative flex max-w-full overflow-x-auto md:gap-1">
      {choices.map((choice) => (
        <button
          key={choice.value}
          type="button"
          aria-pressed={choice.value === value}
          onClick={() => onChange(choice.value)}
          className="h-9 shrink-0 rounded-md px-2.5 font-medium text-muted hover:text-ink aria-pressed:bg-hover aria-pressed:text-ink md:h-7"
        >
          {choice.label}
        </button>
      ))}
    </div>
  );
}

import clsx from "clsx";
import type { ReactNode } from "react";
import { percent } from "@/lib/format";

export const TEXT_TONES = {
  muted: "text-muted",
  accent: "text-accent",
  good: "text-good",
  warn: "text-warn",
  bad: "text-bad",
};

export type Tone = keyof typeof TEXT_TONES;

/** A state in a word, with a dot of its colour. */
export function Badge({ tone, pulse, children }: { tone: Tone; pulse?: boolean; children: ReactNode }) {
  return (
    <span className={clsx("inline-flex shrink-0 items-center gap-1.5 text-xs font-medium", TEXT_TONES[tone])}>
      <span className={clsx("size-1.5 rounded-full bg-current", pulse && "animate-pulse")} />
      {children}
    </span>
  );
}

type MeterProps = { label: string; value: number; max: number; tone?: Tone; className?: string };

export function Meter({ label, value, max, tone = "accent", className }: MeterProps) {
  const share = Math.min(percent(value, max), 100);
  return (
    <div
      role="meter"
      aria-label={label}
      aria-valuenow={share}
      className={clsx("h-1.5 overflow-hidden rounded-full bg-line", TEXT_TONES[tone], className)}
    >
      <div className={clsx("h-full rounded-full bg-current", value > 0 && "min-w-1")} style={{ width: `${share}%` }} />
    </div>
  );
}

/** Initials on a colour that is always the same for one name. */
export function Avatar({ name, size = 20 }: { name: string; size?: number }) {
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)!) % 360, 7);
  const initials = name.split(" ", 2).map((word) => [...word][0]);
  return (
    <span
      aria-hidden
      data-initials={initials.join("").toUpperCase()}
      className="inline-flex shrink-0 items-center justify-center rounded-full font-semibold text-white before:content-[attr(data-initials)]"
      style={{ width: size, height: size, fontSize: size * 0.45, background: `oklch(0.5 0.1 ${hue})` }}
    />
  );
}

export function Key({ children }: { children: ReactNode }) {
  return <kbd className="rounded border px-1 font-sans text-xs text-muted">{children}</kbd>;
}

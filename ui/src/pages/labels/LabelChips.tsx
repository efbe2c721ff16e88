import clsx from "clsx";
import type { Label } from "@/api/types";

/** The colour is only ever a dot, since text on or in a colour that anyone chose may be unreadable. */
export function LabelDot({ color }: { color: string }) {
  return <span className="block size-2 shrink-0 rounded-full" style={{ background: color }} />;
}

const CHIP = "flex h-5 items-center gap-1.5 rounded-full border px-1.5 text-xs font-normal text-muted";

type Props = { labels: Label[]; /** The rest are counted. */ atMost?: number; className?: string };

export function LabelChips({ labels, atMost = labels.length, className }: Props) {
  if (!labels.length) return null;
  const rest = labels.slice(atMost);
  return (
    <span className={clsx("flex min-w-0 gap-1", className)}>
      {labels.slice(0, atMost).map(({ id, name, color }) => (
        <span key={id} className={clsx(CHIP, "max-w-36 min-w-0")}>
          <LabelDot color={color} />
          <span className="truncate">{name}</span>
        </span>
      ))}
      {rest.length > 0 && (
        <span className={CHIP} title={rest.map((label) => label.name).join(", ")}>
          +{rest.length}
        </span>
      )}
    </span>
  );
}

import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, MouseEvent } from "react";
import { shield } from "./shield";

const LOOKS = {
  primary: "bg-solid text-white hover:brightness-110",
  plain: "border border-edge bg-page hover:bg-hover",
  quiet: "text-muted hover:bg-hover hover:text-ink",
  danger: "border border-edge bg-page text-bad hover:bg-hover",
};

export type Look = keyof typeof LOOKS;

/** For a link that should look like a button. */
export function buttonClass(look: Look = "plain") {
  return clsx(
    "inline-flex h-9 min-w-9 shrink-0 items-center justify-center gap-1.5 rounded-md px-2.5 font-medium",
    "whitespace-nowrap disabled:opacity-50 md:h-7 md:min-w-7",
    LOOKS[look],
  );
}

type Props = ComponentProps<"button"> & {
  look?: Look;
  icon?: LucideIcon;
  /** Given, even as false, for a button that changes something. A double click then counts once. */
  busy?: boolean;
};

export function Button({ look, icon: Icon, busy, className, children, disabled, onClick, ...rest }: Props) {
  function press(event: MouseEvent<HTMLButtonElement>) {
    const byPointer = event.detail > 0;
    if (onClick && busy !== undefined && byPointer) shield(event.currentTarget);
    onClick?.(event);
  }
  return (
    <button
      type="button"
      className={clsx(buttonClass(look), className)}
      disabled={disabled || busy}
      onClick={press}
      {...rest}
    >
      {busy ? <LoaderCircle size={14} className="animate-spin" /> : Icon && <Icon size={14} />}
      {children}
    </button>
  );
}

export function IconButton({ label, className, ...rest }: Props & { label: string; icon: LucideIcon }) {
  return <Button look="quiet" aria-label={label} title={label} className={clsx("px-0!", className)} {...rest} />;
}

import { ArrowDown } from "lucide-react";
import { useEffectEvent, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { Button } from "@/design/Button";

const NEAR_END = 8;

type Props = {
  label: string;
  /** Called whenever what is on screen may have changed. */
  onView?: (scroller: HTMLElement) => void;
  children: ReactNode;
};

/** Scrolls to keep up with content that grows, unless the person has scrolled up. */
export function Following({ label, onView, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [behind, setBehind] = useState(false);
  const report = useEffectEvent((element: HTMLElement) => onView?.(element));

  useLayoutEffect(() => {
    const element = scroller.current!;
    let lastTop = 0;
    function look() {
      const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END;
      // Growth also takes us away from the end, but only the person moves up.
      following.current = atEnd || (following.current && element.scrollTop >= lastTop);
      lastTop = element.scrollTop;
      setBehind(!following.current);
      report(element);
    }
    const sizes = new ResizeObserver(() => {
      if (following.current) element.scrollTop = element.scrollHeight;
      look();
    });
    sizes.observe(element);
    sizes.observe(element.firstElementChild!);
    element.addEventListener("scroll", look, { passive: true });
    return () => {
      sizes.disconnect();
      element.removeEventListener("scroll", look);
    };
  }, []);

  return (
    <div className="relative min-h-0 flex-1">
      <div
        ref={scroller}
        role="region"
        aria-label={label}
        tabIndex={0}
        className="absolute inset-0 overflow-auto [overflow-anchor:none] [scrollbar-gutter:stable]"
        // What was just unfolded is there to be read, and must not be scrolled away.
        onClick={(event) => (event.target as Element).closest("[aria-expanded]") && (following.current = false)}
      >
        <div>{children}</div>
      </div>
      {behind && (
        <Button
          icon={ArrowDown}
          className="absolute right-5 bottom-4 shadow-float"
          onClick={() => scroller.current?.scrollTo({ top: scroller.current.scrollHeight })}
        >
          Jump to the end
        </Button>
      )}
    </div>
  );
}

import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useMay } from "@/api/rights";
import type { IssueStatus } from "@/api/types";
import { taskAt } from "./focus";

const SLOP_PX = 6;
const HOLD_MS = 250;
const EDGE_PX = 48;
const EDGE_SCROLL_PX = 10;

/**
 * Drags `[data-task]` cards between the `[data-status]` columns inside `board`, with `ghost` following the pointer.
 * A mouse picks a card up by moving. A finger holds it first, since moving at once means scrolling.
 */
export function useCardDrag(onDrop: (taskId: string, status: IssueStatus) => void) {
  const mayDrag = useMay()("member");
  const board = useRef<HTMLDivElement>(null);
  const ghost = useRef<HTMLDivElement>(null);
  const [held, setHeld] = useState<string>();
  const [over, setOver] = useState<IssueStatus>();
  const drop = useEffectEvent(onDrop);

  useEffect(() => {
    if (!mayDrag) return;
    const area = board.current!;
    const mounted = new AbortController();
    let lifted = false;
    let wasDrag = false;

    function press(down: PointerEvent) {
      wasDrag = false;
      const id = taskAt(down.target);
      if (!id || down.button !== 0 || !down.isPrimary || (down.target as Element).closest("button")) return;
      const card = (down.target as Element).closest("[data-task]")!.getBoundingClientRect();
      const byFinger = down.pointerType === "touch";
      const gesture = new AbortController();
      const options = { signal: AbortSignal.any([gesture.signal, mounted.signal]) };
      const hold = byFinger ? setTimeout(lift, HOLD_MS) : undefined;
      let at = down;

      const column = () =>
        document.elementFromPoint(at.x, at.y)?.closest<HTMLElement>("[data-status]")?.dataset.status as
          IssueStatus | undefined;

      function lift() {
        lifted = wasDrag = true;
        setHeld(id);
        follow();
      }

      function follow() {
        if (options.signal.aborted) return;
        const { left, right } = area.getBoundingClientRect();
        const hasMoved = Math.abs(at.x - down.x) > SLOP_PX;
        if (hasMoved && at.x < left + EDGE_PX) area.scrollLeft -= EDGE_SCROLL_PX;
        if (hasMoved && at.x > right - EDGE_PX) area.scrollLeft += EDGE_SCROLL_PX;
        ghost.current?.style.setProperty("translate", `${card.x + at.x - down.x}px ${card.y + at.y - down.y}px`);
        ghost.current?.style.setProperty("width", `${card.width}px`);
        setOver(column());
        requestAnimationFrame(follow);
      }

      function end() {
        clearTimeout(hold);
        gesture.abort();
        lifted = false;
        setHeld(undefined);
        setOver(undefined);
      }

      function move(event: PointerEvent) {
        at = event;
        if (!lifted && Math.hypot(at.x - down.x, at.y - down.y) > SLOP_PX) (byFinger ? end : lift)();
      }

      function release() {
        const status = lifted && column();
        end();
        if (status) drop(id!, status);
      }

      addEventListener("pointermove", move, options);
      addEventListener("pointerup", release, options);
      addEventListener("pointercancel", end, options);
      addEventListener("keydown", (event) => event.key === "Escape" && end(), options);
    }

    const options = { signal: mounted.signal, passive: false, capture: true };
    area.addEventListener("pointerdown", press, options);
    // A browser lets a page stop a scroll only with a listener that was there before the touch.
    area.addEventListener("touchmove", (event) => lifted && event.preventDefault(), options);
    area.addEventListener("contextmenu", (event) => lifted && event.preventDefault(), options);
    // Putting a card back down must not open it. A click from the keyboard has no `detail`.
    area.addEventListener("click", (event) => wasDrag && event.detail && event.preventDefault(), options);
    return () => mounted.abort();
  }, [mayDrag]);

  return { board, ghost, held, over };
}

const FRAMES_TO_APPEAR = 30;

let pending = 0;

/** The id of the task whose row or card holds this element. */
export function taskAt(element: EventTarget | null) {
  return element instanceof Element ? element.closest<HTMLElement>("[data-task]")?.dataset.task : undefined;
}

/** Focuses a task's link. A virtual list may take some frames to draw it. */
export function focusTask(id: string, within = "", frames = FRAMES_TO_APPEAR) {
  cancelAnimationFrame(pending);
  const link = document.querySelector<HTMLElement>(`${within} [data-task="${id}"] a`);
  if (link) link.focus();
  else if (frames) pending = requestAnimationFrame(() => focusTask(id, within, frames - 1));
}

export const STEPS: Record<string, number | undefined> = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

import type { Agent } from "@/api/types";

const BOUNDS = {
  ceiling: {
    name: "A ceiling",
    short: "ceiling",
    means: "The gateway lets a model call through only if its worst case fits the budget.",
  },
  one_call: {
    name: "One call over",
    short: "+1 call",
    means: "Each live run can pass a budget by one model call before it is stopped.",
  },
  one_run: {
    name: "One run over",
    short: "+1 run",
    means: "Its spend may be known only when a run ends, so each live run can pass a budget by all that it costs.",
  },
};

/** How far an agent's spend can pass a budget. With no budget that stops it, there is nothing to pass. */
export function boundOf({ spendBound, hasHardStop }: Agent) {
  const bound = BOUNDS[spendBound];
  const means = `No budget stops all of its work. With one, its bound is ${bound.name.toLowerCase()}.`;
  return hasHardStop ? bound : { name: "No bound", short: "", means };
}

import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";

export const MAX_NAME_CHARS = 48;

const COLORS = ["#5e6ad2", "#e5484d", "#30a46c", "#f5a524", "#0091ff", "#d6409f", "#12a594", "#8e4ec6", "#f76b15"];

/** One that no label has yet, while there is one. */
export function nextColor(labels: { color: string }[] = []) {
  return (
    COLORS.find((color) => labels.every((label) => label.color !== color)) ?? COLORS[labels.length % COLORS.length]!
  );
}

export function useLabels(enabled = true) {
  return useLiveQuery(["labels"], (path) => ok(api.GET("/api/companies/{companyId}/labels", { params: { path } })), {
    on: ["label"],
    enabled,
  });
}

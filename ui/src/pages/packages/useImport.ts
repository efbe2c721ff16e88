import { useNavigate } from "@tanstack/react-router";
import { useAction } from "@/api/actions";
import { recheckSession } from "@/api/cache";
import { api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";
import { pathsOf } from "@/lib/paths";

export type ImportRequest = Schemas["ImportRequest"];

/** Imports, and goes on to the set-up if there is anything to set up. */
export function useImport({ inline = false } = {}) {
  const navigate = useNavigate();
  return useAction(
    async (body: ImportRequest) => {
      const { company, needsSetUp } = await ok(api.POST("/api/companies/import", { body }));
      // A company's pages open only once it is in the list.
      await recheckSession();
      await navigate({ to: pathsOf(company)[needsSetUp ? "setUp" : "home"] });
    },
    { inline, done: "Imported" },
  );
}

import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { use } from "react";
import { toast } from "@/design/Toasts";
import { pathsOf } from "@/lib/paths";
import { changed, recheckSession, TOPICS } from "./cache";
import { ApiError } from "./client";
import { CompanyContext } from "./company";

type Options<Result> = {
  /** Said in a toast on success. */
  done?: string | ((result: Result) => string);
  onDone?: (result: Result) => void;
  /** The caller shows `error` itself, as a form does. Otherwise a refusal is a toast. */
  inline?: boolean;
};

/** A change. It refreshes the page's queries without waiting for the socket, which may be down. */
export function useAction<Result, Input = void>(run: (input: Input) => Promise<Result>, options: Options<Result> = {}) {
  const company = use(CompanyContext);
  const navigate = useNavigate();
  return useMutation({
    mutationFn: run,
    onSuccess(result) {
      changed(TOPICS);
      if (options.done) toast(typeof options.done === "string" ? options.done : options.done(result));
      options.onDone?.(result);
    },
    onError(error) {
      if (error instanceof ApiError && error.status === 401) void recheckSession();
      if (options.inline) return;
      if (company && error instanceof ApiError && error.code === "set_up_required") {
        toast("That was imported, and starts once it is set up here.", "bad");
        void navigate({ to: pathsOf(company).setUp });
      } else toast(error.message, "bad");
    },
  });
}

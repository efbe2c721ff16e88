import { useNavigate, useParams, useSearch } from "@tanstack/react-router";

type Values<Name extends string> = Partial<Record<Name, string>>;

/** State that lives in the query string, so that a view can be reloaded and shared. An empty value is left out. */
export function useUrlState<Name extends string>(): [Values<Name>, (change: Values<Name>) => void] {
  const values = useSearch({ strict: false }) as Values<Name>;
  const navigate = useNavigate();
  const set = (change: Values<Name>) =>
    void navigate({ to: ".", search: (old: Values<Name>) => ({ ...old, ...change }), replace: true });
  return [values, set];
}

/** The `$id` part of the page's path. */
export function usePathId(): string {
  return (useParams({ strict: false }) as { id: string }).id;
}

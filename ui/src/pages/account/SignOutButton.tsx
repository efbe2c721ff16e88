import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { Button } from "@/design/Button";

export function SignOutButton() {
  // A full load leaves nothing of the company in memory.
  const signOut = useAction(() => ok(api.DELETE("/api/auth/session")), { onDone: () => location.assign("/") });
  return (
    <Button busy={signOut.isPending} onClick={() => signOut.mutate()}>
      Sign out
    </Button>
  );
}

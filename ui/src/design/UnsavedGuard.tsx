import { useBlocker } from "@tanstack/react-router";
import { Confirm } from "./Dialog";

const always = () => true;

/** While it is rendered, leaving the page or reloading it asks first. */
export function UnsavedGuard() {
  const blocker = useBlocker({ shouldBlockFn: always, withResolver: true });
  if (blocker.status !== "blocked") return null;
  return (
    <Confirm
      title="Leave without saving?"
      action="Discard and leave"
      onConfirm={blocker.proceed}
      onClose={blocker.reset}
    >
      What you typed has not been saved.
    </Confirm>
  );
}

import { Link } from "@tanstack/react-router";
import { FileDiff } from "lucide-react";
import { buttonClass } from "@/design/Button";
import { usePaths } from "@/lib/paths";

/** Leads to the diff of a task, by its identifier. */
export function ChangesLink({ task }: { task: string }) {
  return (
    <Link to={usePaths().task(task)} search={{ view: "changes" }} className={buttonClass()}>
      <FileDiff size={14} />
      See changes
    </Link>
  );
}

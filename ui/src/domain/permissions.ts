import type { Agent } from "@/api/types";

export type Permission = Exclude<keyof Agent["permissions"], "projectIds">;

/** What each permission lets an agent do: in words that follow "May", and at more length. */
export const PERMISSIONS: Record<Permission, { may: string; about: string }> = {
  canAssignTasks: { may: "give tasks to others", about: "It can assign work to other agents." },
  canReview: { may: "review work", about: "It can be a reviewer of a task that it did not work on." },
  canApprove: {
    may: "pass approval stages",
    about: "It can give the verdict in a task's approval stage. Requests to the board are always for people.",
  },
  canMerge: {
    may: "merge the work of others",
    about: "It can approve or decline the merge of work that it had no part in.",
  },
  canCreateAgents: {
    may: "propose hires",
    about: "A hire gets no permission that it lacks itself, and waits for the board unless the settings say otherwise.",
  },
  canCreateSkills: { may: "manage skills", about: "It can write the skills that agents read, and attach them." },
  canManageRoutines: { may: "manage routines", about: "It can set up and change work that recurs." },
};

export const PERMISSION_NAMES = Object.keys(PERMISSIONS) as Permission[];

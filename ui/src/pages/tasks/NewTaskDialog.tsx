import type { TaskDefaults } from "@/app/commands";
export default function NewTaskDialog(props: { defaults?: TaskDefaults; onClose: () => void }) {
  return props && null;
}

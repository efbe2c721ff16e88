import { Button } from "@/design/Button";

/** Above output that is on screen but may not be all there is. */
export function ReadingFailed({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <div role="alert" className="flex items-center justify-between gap-2 border-b px-4 py-1.5 text-bad">
      The rest could not be loaded. {error.message}
      <Button onClick={retry}>Try again</Button>
    </div>
  );
}

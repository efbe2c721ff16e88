import { useQuery } from "@tanstack/react-query";
import { RotateCw, Terminal } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import { api, ok } from "@/api/client";
import { IconButton } from "@/design/Button";
import { Dialog } from "@/design/Dialog";
import { Empty, Loaded } from "@/design/States";
import { plainText, recordsOf } from "../run/logText";
import { paramsOf, type Place, type Service } from "./branch";

export default function ServiceLog({
  place,
  service,
  onClose,
}: {
  place: Place;
  service: Service;
  onClose: () => void;
}) {
  const log = useQuery({
    queryKey: [place.companyId, "service-log", place.id],
    queryFn: async () => {
      const { content } = await ok(
        api.GET("/api/execution-workspaces/{executionWorkspaceId}/service-log", { params: paramsOf(place) }),
      );
      return plainText(
        recordsOf(content)
          .map(({ chunk }) => chunk)
          .join(""),
      );
    },
    meta: { on: ["workspace"], about: place.id },
    // The socket does not carry what it prints, so it is read afresh each time that it is opened.
    gcTime: 0,
  });
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => void box.current?.scrollTo({ top: box.current.scrollHeight }), [log.data]);
  return (
    <Dialog title="Dev server log" wide onClose={onClose}>
      <div className="mb-2 flex items-center gap-2">
        <code className="min-w-0 flex-1 truncate font-mono text-xs text-muted">{service.command}</code>
        <IconButton label="Refresh" icon={RotateCw} onClick={() => void log.refetch()} />
      </div>
      <Loaded query={log}>
        {(text) =>
          text ? (
            <pre
              ref={box}
              tabIndex={0}
              className="max-h-[60dvh] overflow-y-auto rounded-md border bg-sunken p-3 font-mono text-xs wrap-anywhere whitespace-pre-wrap"
            >
              {text}
            </pre>
          ) : (
            <Empty icon={Terminal} title="It has printed nothing" />
          )
        }
      </Loaded>
    </Dialog>
  );
}

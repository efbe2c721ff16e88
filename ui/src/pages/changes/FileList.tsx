import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef, useState } from "react";
import { CODE_INPUT } from "../workspace/source";
import { ChangeIcon, Path, SecretMark, Size } from "./marks";
import type { ChangedFile } from "./patch";

const FILTER_ABOVE = 12;

type Props = { files: ChangedFile[]; current?: string; onPick: (path: string) => void };

export function FileList({ files, current, onPick }: Props) {
  const [filter, setFilter] = useState("");
  const scroller = useRef<HTMLDivElement>(null);
  const shown = files.filter((file) => file.path.toLowerCase().includes(filter.trim().toLowerCase()));
  const list = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => (matchMedia("(pointer: coarse)").matches ? 40 : 28),
    overscan: 20,
  });
  const currentIndex = shown.findIndex((file) => file.path === current);
  useEffect(() => {
    if (currentIndex >= 0) list.scrollToIndex(currentIndex);
  }, [list, currentIndex]);

  return (
    <>
      {files.length > FILTER_ABOVE && (
        <div className="p-2 pb-0">
          <input
            {...CODE_INPUT}
            className="control"
            type="search"
            aria-label="Find a file"
            placeholder="Find a file"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
        </div>
      )}
      <div ref={scroller} className="min-h-0 flex-1 overflow-y-auto p-2">
        {!shown.length && <p className="p-2 text-muted">No file matches.</p>}
        <ul className="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start, size }) => {
            const file = shown[index]!;
            return (
              <li key={index} className="absolute inset-x-0" style={{ top: start, height: size }}>
                <button
                  type="button"
                  aria-current={index === currentIndex}
                  onClick={() => onPick(file.path)}
                  className="flex size-full items-center gap-1.5 rounded-md px-2 text-left hover:bg-hover aria-current:bg-hover"
                >
                  <ChangeIcon file={file} />
                  <Path path={file.path} />
                  <SecretMark file={file} />
                  <span className="flex-1" />
                  <Size {...file} />
                </button>
              </li>
            );
          })}
        </ul>
      </div>
    </>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useMemo, useRef, useState } from "react";
import type { Attachment } from "@/api/types";
import { Code } from "@/design/Code";
import { Markdown } from "@/design/Markdown";
import { ViewSwitch } from "@/design/Page";
import { Loaded } from "@/design/States";
import { counted } from "@/lib/format";
import { NoPreview, readStart } from "./content";
import { kindOf } from "./files";
import { decode, MAX_COLUMNS, readTable } from "./reading";

const MAX_BYTES = 200_000;
// A page is shown whole or not at all, and one with a chart library in it is large.
const MAX_HTML_BYTES = 10_000_000;
const MAX_LINES = 5000;

const VIEWS = [
  { value: "rendered", label: "Preview" },
  { value: "source", label: "Source" },
];

export default function TextPreview({ file }: { file: Attachment }) {
  const kind = kindOf(file);
  const limit = kind === "html" && file.byteSize <= MAX_HTML_BYTES ? MAX_HTML_BYTES : MAX_BYTES;
  const isCut = file.byteSize > limit;
  const query = useQuery({
    queryKey: ["file-text", file.id],
    queryFn: async ({ signal }) => decode(await readStart(file, limit, signal), isCut) ?? null,
    gcTime: 0,
  });
  const renders = kind !== "other" && !(kind === "html" && isCut);
  const [view, setView] = useState(renders ? "rendered" : "source");

  function content(text: string) {
    if (view === "source") return <Source text={text} filename={file.originalFilename} isCut={isCut} />;
    if (kind === "table") return <Table text={text} isCut={isCut} />;
    if (kind === "html") return <Sandboxed html={text} title={file.originalFilename} />;
    return (
      <>
        <Markdown document>{text}</Markdown>
        {isCut && <Partly>This is only the start.</Partly>}
      </>
    );
  }

  return (
    <Loaded query={query}>
      {(text) =>
        text === null ? (
          <NoPreview>Download this kind of file to open it.</NoPreview>
        ) : (
          <div className="space-y-3">
            {renders && <ViewSwitch label="View" choices={VIEWS} value={view} onChange={setView} />}
            {content(text)}
          </div>
        )
      }
    </Loaded>
  );
}

function Partly({ children }: { children: string }) {
  return <p className="text-xs text-muted">{children} Download the file for all of it.</p>;
}

function Source({ text, filename, isCut }: { text: string; filename: string; isCut: boolean }) {
  const shown = text.slice(0, MAX_BYTES).split("\n", MAX_LINES).join("\n");
  return (
    <>
      <Code text={shown} filename={filename} />
      {(isCut || shown.length < text.length) && <Partly>This is only the start.</Partly>}
    </>
  );
}

function Table({ text, isCut }: { text: string; isCut: boolean }) {
  const { rows, isPart } = useMemo(() => readTable(text, isCut), [text, isCut]);
  const [heading = [], ...body] = rows;
  const length = counted(body.length, "row");
  const size = `${length} and ${counted(heading.length, "column")}`;
  const part = heading.length < MAX_COLUMNS ? length : size;
  return (
    <>
      <div role="region" aria-label="Table" tabIndex={0} className="max-h-[60dvh] overflow-auto rounded-md border">
        <table className="w-full text-left tabular-nums">
          <thead className="sticky top-0 bg-sunken">
            <tr>
              {heading.map((cell, at) => (
                <th key={at} className="px-3 py-1.5 font-medium whitespace-nowrap">
                  {cell}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {body.map((row, index) => (
              <tr key={index} className="border-t align-top">
                {row.map((cell, at) => (
                  <td key={at} className={cell.length > 40 ? "min-w-72 px-3 py-1.5" : "px-3 py-1.5 whitespace-pre"}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {isPart ? <Partly>{`These are the first ${part}.`}</Partly> : <p className="text-xs text-muted">{size}</p>}
    </>
  );
}

/** The server gives the frame a policy of its own, under which it has no origin and can load nothing. */
function Sandboxed({ html, title }: { html: string; title: string }) {
  // Writing the page fires `load` again.
  const sent = useRef(false);
  return (
    <>
      <iframe
        src="/sandbox-frame"
        sandbox="allow-scripts"
        title={title}
        className="h-[60dvh] w-full rounded-md border bg-white scheme-light"
        onLoad={({ currentTarget }) => {
          if (!sent.current) currentTarget.contentWindow?.postMessage(html, "*");
          sent.current = true;
        }}
      />
      <p className="text-xs text-muted">
        This page is sealed off: it cannot load anything, follow a link or use your session.
      </p>
    </>
  );
}

import { ChevronLeft, ChevronRight } from "lucide-react";
import type { PDFDocumentProxy, RenderTask } from "pdfjs-dist";
import { useEffect, useRef, useState } from "react";
import type { Attachment } from "@/api/types";
import { IconButton } from "@/design/Button";
import { Loading } from "@/design/States";
import { NoPreview } from "./content";
import { openPdf } from "./pdf";

// Sharp on a wide screen and when a phone zooms in, and within what a phone allows a canvas.
const PAGE_PIXELS = 4_000_000;

export default function PdfPreview({ file }: { file: Attachment }) {
  const [pdf, setPdf] = useState<PDFDocumentProxy>();
  const [error, setError] = useState<Error>();
  const [number, setNumber] = useState(1);

  useEffect(() => {
    const loading = openPdf(file.contentPath);
    loading.promise.then(setPdf, (cause: Error) => loading.destroyed || setError(cause));
    return () => void loading.destroy();
  }, [file.contentPath]);

  if (error) {
    const locked = error.name === "PasswordException";
    return (
      <NoPreview>
        {locked ? "This PDF needs a password. Download it to open it." : "This PDF could not be read."}
      </NoPreview>
    );
  }
  if (!pdf) return <Loading />;
  return (
    <div className="space-y-2">
      {pdf.numPages > 1 && (
        <div className="flex items-center justify-center gap-2 tabular-nums">
          <IconButton
            label="Previous page"
            icon={ChevronLeft}
            disabled={number === 1}
            onClick={() => setNumber(number - 1)}
          />
          <span aria-live="polite">
            Page {number} of {pdf.numPages}
          </span>
          <IconButton
            label="Next page"
            icon={ChevronRight}
            disabled={number === pdf.numPages}
            onClick={() => setNumber(number + 1)}
          />
        </div>
      )}
      <PdfPage key={number} pdf={pdf} number={number} />
    </div>
  );
}

/** One page at a time, so that a long PDF costs no more to draw than a short one. */
function PdfPage({ pdf, number }: { pdf: PDFDocumentProxy; number: number }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [text, setText] = useState<string>();
  const [failed, setFailed] = useState(false);

  useEffect(() => {
    let left = false;
    let drawing: RenderTask | undefined;
    async function draw(target: HTMLCanvasElement) {
      const page = await pdf.getPage(number);
      if (left) return;
      const { width, height } = page.getViewport({ scale: 1 });
      const viewport = page.getViewport({ scale: Math.sqrt(PAGE_PIXELS / (width * height)) });
      [target.width, target.height] = [viewport.width, viewport.height];
      await (drawing = page.render({ canvas: target, viewport })).promise;
      // For a screen reader. The picture stands without it.
      const content = await page.getTextContent().catch(() => undefined);
      setText(content?.items.map((item) => ("str" in item ? item.str : "")).join(" ") ?? "");
      page.cleanup();
    }
    draw(canvas.current!).catch(() => left || setFailed(true));
    return () => {
      left = true;
      drawing?.cancel();
    };
  }, [pdf, number]);

  if (failed) return <NoPreview>This page could not be drawn.</NoPreview>;
  return (
    <div aria-busy={text === undefined} className="relative">
      <canvas ref={canvas} width={210} height={297} aria-hidden className="w-full rounded-md border bg-white" />
      <p className="sr-only">{text}</p>
    </div>
  );
}

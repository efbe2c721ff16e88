// The legacy build also runs on phones that are a few years old. It comes minified, so it is copied and not bundled.
import libraryUrl from "pdfjs-dist/legacy/build/pdf.min.mjs?url";
import workerUrl from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";

const { getDocument, GlobalWorkerOptions } = (await import(
  /* @vite-ignore */ libraryUrl
)) as typeof import("pdfjs-dist");
GlobalWorkerOptions.workerSrc = workerUrl;

const MAX_IMAGE_PIXELS = 64_000_000;

/** What only some PDFs need: character maps for Chinese, Japanese and Korean, symbols, and decoders for scans. */
const RESOURCES = import.meta.glob<string>(
  [
    "/node_modules/pdfjs-dist/cmaps/*.bcmap",
    "/node_modules/pdfjs-dist/standard_fonts/Foxit{Symbol,Dingbats}.pfb",
    "/node_modules/pdfjs-dist/wasm/{jbig2,openjpeg}.wasm",
  ],
  { query: "?url", import: "default", eager: true, exhaustive: true },
);

/** pdf.js asks by file name, and the build has given each file another. */
class BundledData {
  async fetch({ filename }: { filename: string }) {
    const url = Object.entries(RESOURCES).find(([path]) => path.endsWith(`/${filename}`))?.[1];
    if (!url) throw new Error(`${filename} is not part of the app.`);
    return new Uint8Array(await (await fetch(url)).arrayBuffer());
  }
}

/** Pages are only drawn. A PDF's scripts, forms and links are never brought to life. */
export function openPdf(url: string) {
  return getDocument({
    url,
    BinaryDataFactory: BundledData,
    useWorkerFetch: false,
    disableRange: true,
    maxImageSize: MAX_IMAGE_PIXELS,
  });
}

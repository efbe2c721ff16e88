import { CLUTTER } from "../skills/folders";
import type { ImportRequest } from "./useImport";

type Source = ImportRequest["source"];

// The server's limits, so that a wrong choice is refused before it is read into memory.
const MAX_FILES = 50_000;
const MAX_MIB = 200;
const READ_AT_ONCE = 50;

function requireRoom(files: File[]) {
  if (files.length > MAX_FILES || files.reduce((sum, file) => sum + file.size, 0) > MAX_MIB * 2 ** 20)
    throw new Error(`A package can have at most ${MAX_FILES.toLocaleString("en-US")} files and ${MAX_MIB} MiB.`);
}

function base64Of(file: File) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(";base64,")[1] ?? "");
    reader.onerror = () =>
      reject(new Error(`${file.name} cannot be read. If it has changed since you chose it, choose it again.`));
    reader.readAsDataURL(file);
  });
}

export async function fromZip(file: File): Promise<Source> {
  requireRoom([file]);
  return { type: "zip", data: await base64Of(file) };
}

export async function fromFolder(chosen: File[]): Promise<Source> {
  const inside = (file: File) => file.webkitRelativePath.replace(/^[^/]*\//, "");
  const kept = chosen.filter((file) => !CLUTTER.test(inside(file)));
  if (!kept.length) throw new Error("That folder has no files to import.");
  requireRoom(kept);
  const files: [string, { data: string }][] = [];
  for (let start = 0; start < kept.length; start += READ_AT_ONCE) {
    const batch = kept.slice(start, start + READ_AT_ONCE);
    const contents = await Promise.all(batch.map(base64Of));
    batch.forEach((file, index) => files.push([inside(file), { data: contents[index]! }]));
  }
  return { type: "inline", rootPath: kept[0]!.webkitRelativePath.split("/")[0], files: Object.fromEntries(files) };
}

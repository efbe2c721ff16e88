import { createLowlight } from "lowlight";
import { grammarOf } from "./grammars";

/** A stretch of one line, and the class that colours it. */
export type Token = { text: string; className?: string };

const lowlight = createLowlight();

// Some grammars take more than linear time, and a minified file is not for reading anyway.
const MAX_CHARS = 200_000;
const MAX_LINE_CHARS = 2000;

const TONES = {
  "text-accent": "keyword literal selector-tag name section template-tag",
  "text-good": "string regexp addition link",
  "text-warn": "number type built_in attr attribute symbol bullet selector-class selector-id variable",
  "text-muted": "comment quote meta doctag",
  "text-bad": "deletion",
  "font-semibold": "title strong",
  "text-ink": "subst",
};

const CLASS_OF = new Map(
  Object.entries(TONES).flatMap(([tone, scopes]) => scopes.split(" ").map((scope) => [`hljs-${scope}`, tone])),
);

type Tree = ReturnType<typeof lowlight.highlight>;

/** Fetches the grammar of a kind of file. If that fails, such files stay plain. */
export async function learn(filename: string) {
  const grammar = grammarOf(filename);
  if (!grammar || lowlight.registered(grammar.name)) return;
  const fetched = await grammar.fetch().catch(() => undefined);
  if (fetched) lowlight.register(grammar.name, fetched.default);
}

/** The tokens of each line of `text`, by the file's extension. A kind of file not learnt comes back uncoloured. */
export function highlightLines(text: string, filename: string): Token[][] {
  const language = grammarOf(filename)?.name;
  const plain = text.split("\n");
  const affordable = text.length <= MAX_CHARS && plain.every((line) => line.length <= MAX_LINE_CHARS);
  if (!affordable || !language || !lowlight.registered(language)) {
    return plain.map((line) => [{ text: line }]);
  }
  const lines: Token[][] = [[]];
  function add(nodes: Tree["children"], className?: string) {
    for (const node of nodes) {
      if (node.type === "element") {
        add(node.children, CLASS_OF.get((node.properties.className as string[])[0]!) ?? className);
      } else if (node.type === "text") {
        for (const [index, piece] of node.value.split("\n").entries()) {
          if (index) lines.push([]);
          if (piece) lines.at(-1)!.push({ text: piece, className });
        }
      }
    }
  }
  add(lowlight.highlight(language, text).children);
  return lines;
}

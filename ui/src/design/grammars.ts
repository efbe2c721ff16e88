import type { LanguageFn } from "highlight.js";

type Fetch = () => Promise<{ default: LanguageFn }>;

/** Each grammar after its name and its files' extensions. All of them together would be a fifth of a page's limit. */
const GRAMMARS: [string, Fetch][] = [
  ["arduino ino", () => import("highlight.js/lib/languages/arduino")],
  ["bash sh zsh", () => import("highlight.js/lib/languages/bash")],
  ["c h", () => import("highlight.js/lib/languages/c")],
  ["cpp cc c++ h++ hpp hh hxx cxx", () => import("highlight.js/lib/languages/cpp")],
  ["csharp cs", () => import("highlight.js/lib/languages/csharp")],
  ["css", () => import("highlight.js/lib/languages/css")],
  ["diff patch", () => import("highlight.js/lib/languages/diff")],
  ["go golang", () => import("highlight.js/lib/languages/go")],
  ["graphql gql", () => import("highlight.js/lib/languages/graphql")],
  ["ini toml", () => import("highlight.js/lib/languages/ini")],
  ["java jsp", () => import("highlight.js/lib/languages/java")],
  ["javascript js jsx mjs cjs", () => import("highlight.js/lib/languages/javascript")],
  ["json jsonc json5", () => import("highlight.js/lib/languages/json")],
  ["kotlin kt kts", () => import("highlight.js/lib/languages/kotlin")],
  ["less", () => import("highlight.js/lib/languages/less")],
  ["lua pluto", () => import("highlight.js/lib/languages/lua")],
  ["makefile mk mak make", () => import("highlight.js/lib/languages/makefile")],
  ["markdown md mkdown mkd", () => import("highlight.js/lib/languages/markdown")],
  ["objectivec mm objc", () => import("highlight.js/lib/languages/objectivec")],
  ["perl pl pm", () => import("highlight.js/lib/languages/perl")],
  ["php", () => import("highlight.js/lib/languages/php")],
  ["python py gyp ipython", () => import("highlight.js/lib/languages/python")],
  ["r", () => import("highlight.js/lib/languages/r")],
  ["ruby rb gemspec podspec thor irb", () => import("highlight.js/lib/languages/ruby")],
  ["rust rs", () => import("highlight.js/lib/languages/rust")],
  ["scss", () => import("highlight.js/lib/languages/scss")],
  ["sql", () => import("highlight.js/lib/languages/sql")],
  ["swift", () => import("highlight.js/lib/languages/swift")],
  ["typescript ts tsx mts cts", () => import("highlight.js/lib/languages/typescript")],
  ["vbnet vb", () => import("highlight.js/lib/languages/vbnet")],
  ["wasm", () => import("highlight.js/lib/languages/wasm")],
  ["xml html xhtml rss atom xjb xsd xsl plist wsf svg", () => import("highlight.js/lib/languages/xml")],
  ["yaml yml", () => import("highlight.js/lib/languages/yaml")],
];

const BY_EXTENSION = new Map(
  GRAMMARS.flatMap(([names, fetch]) => names.split(" ").map((each) => [each, { name: names.split(" ")[0]!, fetch }])),
);

export function grammarOf(filename: string) {
  return BY_EXTENSION.get(filename.toLowerCase().split(/[./]/).at(-1)!);
}

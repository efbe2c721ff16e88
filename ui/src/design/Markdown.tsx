import { Link } from "@tanstack/react-router";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import { usePaths } from "@/lib/paths";

const MENTION = /^agent:\/\/([0-9a-f-]{36})/;

/** The reading half of remark-gfm. The half that writes Markdown would only add to every page's weight. */
function remarkGfm(this: { data: () => object }) {
  Object.assign(this.data(), { micromarkExtensions: [gfm()], fromMarkdownExtensions: [gfmFromMarkdown()] });
}

/** Only absolute web and mail addresses, and mentions. A relative link could pass for part of the app. */
function safeUrl(url: string) {
  return /^(https?:\/\/|mailto:)/i.test(url) || MENTION.test(url) ? url : "";
}

const Anchor: Components["a"] = function Anchor({ href, children }) {
  const paths = usePaths();
  const agentId = MENTION.exec(href ?? "")?.[1];
  if (agentId) return <Link to={paths.agent(agentId)}>{children}</Link>;
  if (!href) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
};

const components: Components = {
  a: Anchor,
  // Loading an image would tell its host that it was seen, and its address can carry data out.
  img: ({ src, alt }) => <Anchor href={src}>Image: {alt || "untitled"}</Anchor>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

type Props = {
  children: string;
  /** A text of its own, whose headings stand out more than a comment's. */ document?: boolean;
};

/** Text from a person or an agent. HTML in it is shown as written, never interpreted. */
export const Markdown = memo(function Markdown({ children, document }: Props) {
  return (
    <div className={document ? "prose document" : "prose"}>
      <ReactMarkdown remarkPlugins={[remarkGfm]} urlTransform={safeUrl} components={components}>
        {children}
      </ReactMarkdown>
    </div>
  );
});

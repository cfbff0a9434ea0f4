// A note's body, from the tree that the server made of its Markdown.

import { el } from "./dom.js";
import { linkTo } from "./notes.js";

function build(node) {
  if (typeof node === "string") return node;
  const { tag, children, key, href, start } = node;
  const outward = href && { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  return el(tag, key ? { href: linkTo(key) } : outward || { start }, children.map(build));
}

export const prose = (tree) => el("div", { class: "prose", dir: "auto" }, tree.map(build));

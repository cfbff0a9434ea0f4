// One memory as a row: in the list, among search results, or in a conversation.

import { badge, el, meter } from "./dom.js";
import { day, inline, percent } from "./format.js";
import { colourOf, endingOf, linkTo, projectOf, retentionOf } from "./notes.js";

export function row({ key, text }, ending, ...details) {
  return el(
    "a",
    { class: `row ${ending ? "ended" : ""}`, href: linkTo(key), "data-key": key, tabindex: -1, "--hue": colourOf(projectOf(key)) },
    el("span", { class: `dot ${ending ? "ended" : ""}` }),
    el("span", { class: "text", dir: "auto" }, inline(text)),
    details,
  );
}

export const facts = (...children) => el("span", { class: "facts" }, children);

export function noteRow(node, at) {
  const ending = endingOf(node, at);
  const retention = retentionOf(node, at);
  return row(
    node,
    ending,
    facts(
      el("span", {}, `${node.project} · ${day(node.created)}`),
      ending ? badge(ending, "warn") : node.priority === 3 && badge("hard-won"),
      meter(retention, `Retention ${percent(retention)}`),
    ),
  );
}

// Search hits, each with why it ranked where it did.

import { badge, el, meter } from "./dom.js";
import { facts, row } from "./rows.js";

const PARTS = {
  bm25: ["Keywords", "BM25, as a share of the best candidate's"],
  spelling: ["Spelling", "Words spelled alike, as a share of the best candidate's"],
  coverage: ["Query covered", "How much of the query the note holds"],
  dense: ["Meaning", "Cosine between the two embeddings"],
  late: ["Word by word", "Each query token against its closest token in the note"],
  date: ["Named date", "Added because the query names this note's time"],
  neighbours: ["Neighbours", "Added because a better hit was written just before or after it"],
};

function why({ parts, ranks, factors }) {
  const names = [...new Set([...Object.keys(PARTS), ...Object.keys(parts)])].filter((name) => parts[name] >= 0.005);
  const lines = names.map((name) => {
    const [label, title] = PARTS[name] ?? [name];
    return [
      el("span", { title }, label),
      meter(parts[name]),
      el("span", { class: "number" }, parts[name].toFixed(2)),
      el("span", { class: "number", title: "Its rank in this channel alone" }, ranks[name] && `#${ranks[name]}`),
    ];
  });
  const priors = Object.entries(factors).filter(([, factor]) => factor !== 1);
  return [
    el("span", { class: "why" }, lines),
    el("span", { class: "factors" }, priors.map(([name, factor]) => `${name} ×${factor}`).join(" · ")),
  ];
}

export function hitRow(hit, place) {
  const ending = hit.archived ? "archived" : hit.stale?.find((reason) => ["superseded", "expired"].includes(reason));
  return row(
    { key: hit.key, text: hit.title ?? hit.text },
    ending,
    facts(
      badge(`${place + 1} · ${hit.match}`, hit.match === "strong" ? "good" : ""),
      el("span", {}, hit.project),
      ending && badge(ending, "warn"),
      el("span", { class: "score", title: "Relevance times the factors below" }, hit.score.toFixed(3)),
    ),
    why(hit.explain),
  );
}

// One conversation, step by step: what the hooks injected, and what the agent recalled and stored.

import { badge, el } from "./dom.js";
import { capitalised, counted, day, inline, time } from "./format.js";
import { facts, row } from "./rows.js";

const tally = (count, label) => el("span", {}, el("b", {}, count.toLocaleString()), label);

function noteOf(note, event) {
  if (!note.key) return el("p", { class: "step" }, `${note.text} is no longer in the vault.`);
  const isReplaced = note.kind !== event.kind;
  return row(note, isReplaced, isReplaced && facts(badge(note.kind, "warn")));
}

function step(event, before) {
  const isSearch = event.kind === "recalled";
  const label = event.kind === "injected" ? "Injected by hooks" : capitalised(event.kind);
  const heading = el(
    "p",
    { class: "step" },
    el("b", {}, label),
    isSearch && ` “${event.subject}”${event.notes.length ? "" : ": nothing found"}`,
    ` · ${time(event.at)}`,
  );
  return [(isSearch || event.kind !== before?.kind) && heading, ...event.notes.map((note) => noteOf(note, event))];
}

export function conversationRows({ title, project, start, stored, recalled, injected, events, earlier }) {
  const summary = el(
    "div",
    { class: "summary" },
    el("h3", {}, inline(title)),
    facts(`${project} · ${day(start)}, ${time(start)}`),
    el("div", { class: "tallies" }, tally(stored, "stored"), tally(recalled, "recalled"), tally(injected, "injected")),
    earlier > 0 && facts(`${counted(earlier, "earlier step")} left out.`),
  );
  return [summary, ...events.flatMap((event, at) => step(event, events[at - 1])).filter(Boolean)];
}

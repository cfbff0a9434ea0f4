// The panel beside the map: search results, else the chosen conversation, else the sorted list.

import { conversationRows } from "./conversation.js";
import { $, el, keepingFocus } from "./dom.js";
import { counted, day } from "./format.js";
import { moment, retentionOf } from "./notes.js";
import { hitRow } from "./results.js";
import { noteRow } from "./rows.js";
import { on, set, state } from "./state.js";

const PAGE = 30;
const collator = new Intl.Collator(undefined, { numeric: true, ignorePunctuation: true });
const RANKS = {
  newest: (node) => -node.created,
  oldest: (node) => node.created,
  priority: (node) => -node.priority,
  freshest: (node, at) => -retentionOf(node, at),
  faded: retentionOf,
};

const list = $("#rows");
const rows = () => [...list.querySelectorAll(".row")];
let waiting = []; // sorted nodes that have no row yet

function sorted(nodes, at) {
  if (state.sort === "title") return nodes.toSorted((a, b) => collator.compare(a.text, b.text));
  return nodes
    .map((node) => [RANKS[state.sort](node, at), node])
    .sort((a, b) => a[0] - b[0] || b[1].created - a[1].created)
    .map(([, node]) => node);
}

const nextRows = (count) => waiting.splice(0, count).map((node) => noteRow(node, moment()));
const nothing = (text) => [el("p", { class: "nothing" }, text)];

function contents(rowsWanted) {
  const { found, conversation, shown, vault, at } = state;
  const when = at ? ` on ${day(at)}` : "";
  if (found?.error) return { heading: "Search", children: nothing(found.error) };
  if (found) {
    const children = found.results.length ? found.results.map(hitRow) : nothing(`Nothing matches${when}. Try other words or fewer filters.`);
    return { heading: counted(found.results.length, "result"), notice: found.notice, children };
  }
  if (conversation) {
    return { heading: "Conversation", children: conversation.error ? nothing(conversation.error) : conversationRows(conversation) };
  }
  waiting = sorted(shown, moment());
  const notices = [
    vault.partial && `The vault holds ${vault.total.toLocaleString()} memories. These are the newest that pass the filters; search covers all.`,
    vault.unreadable && `${counted(vault.unreadable, "file")} cannot be read. Run recall-vault doctor to see why.`,
  ];
  return {
    heading: counted(shown.length, "memory", "memories") + when,
    notice: notices.filter(Boolean).join(" "),
    children: shown.length ? nextRows(rowsWanted) : nothing(`No memory passes these filters${when}.`),
  };
}

function draw(fromTop) {
  if (!state.vault) return;
  waiting = [];
  const { heading, notice, children } = contents(fromTop ? PAGE : Math.max(PAGE, rows().length));
  if ($("#heading").textContent !== heading) $("#heading").textContent = heading;
  $("#notice").textContent = notice ?? "";
  $("#notice").hidden = !notice;
  $("#sort").hidden = Boolean(state.found || state.conversation);
  $("#everything").hidden = !state.found;
  $("#leave").hidden = Boolean(state.found || !state.conversation);
  const scrolled = fromTop ? 0 : list.scrollTop;
  keepingFocus(list, () => list.replaceChildren(...children));
  list.scrollTop = scrolled;
  markRows();
}

// One row is the list's tab stop; the arrow keys reach the others.
function markRows() {
  const all = rows();
  for (const row of all) row.ariaCurrent = row.dataset.key === state.openKey;
  const stop = all.find((row) => row === document.activeElement) ?? all.find((row) => row.ariaCurrent === "true") ?? all[0];
  for (const row of all) row.tabIndex = row === stop ? 0 : -1;
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8, Home: -Infinity, End: Infinity }[event.key];
  if (!step) return;
  event.preventDefault();
  const place = rows().indexOf(document.activeElement) + step;
  if (place >= rows().length) list.append(...nextRows(PAGE));
  rows().at(place < rows().length ? Math.max(place, 0) : -1)?.focus();
}

export function focusFirstRow() {
  rows()[0]?.focus();
}

export function startSide() {
  let fromTop = false;
  on("sort query conversationId project tag type at", () => (fromTop = true));
  on("shown sort found conversation curves", () => {
    draw(fromTop);
    fromTop = false;
  });
  on("openKey", markRows);
  const point = (event) => set({ pointedKey: event.target.closest(".row")?.dataset.key ?? "" });
  for (const name of ["pointerover", "focusin"]) list.addEventListener(name, point);
  for (const name of ["pointerleave", "focusout"]) list.addEventListener(name, () => set({ pointedKey: "" }));
  list.addEventListener("focusin", markRows);
  list.addEventListener("keydown", onKey);
  list.addEventListener("scroll", () => {
    if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) list.append(...nextRows(PAGE));
  });
  $("#sort").addEventListener("change", (event) => set({ sort: event.target.value }));
  $("#everything input").addEventListener("change", (event) => set({ everything: event.target.checked }));
  $("#leave").addEventListener("click", () => {
    set({ conversationId: "", conversation: null, at: null });
    focusFirstRow();
  });
}

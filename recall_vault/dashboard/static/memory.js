// The open memory.

import { curveChart } from "./curve.js";
import { $, badge, el, keepingFocus, svg } from "./dom.js";
import { capitalised, counted, day, inline, percent, plain, seconds } from "./format.js";
import { colourOf, linkTo, now } from "./notes.js";
import { prose } from "./prose.js";
import { closeMemory } from "./routes.js";
import { on, state } from "./state.js";

const OUTWARD = { "caused-by": "Caused by", "depends-on": "Depends on", fixes: "Fixes", related: "Related to" };
const INWARD = { "caused-by": "Led to", "depends-on": "Needed by", fixes: "Fixed by", related: "Linked from" };
const PRIORITIES = { 1: "low priority", 2: "normal priority", 3: "hard-won" };
const FILE_TONES = { unchanged: "good", changed: "warn", "is gone": "warn" };

const panel = $("#memory");
let opener = null;

const section = (title, content, aside) => content && el("section", {}, el("h3", {}, title, aside && el("span", {}, aside)), content);
const pairs = (rows) => rows.length > 0 && el("dl", { class: "pairs" }, rows.map(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]));
const mention = ({ key, text }) => el("a", { class: "mention", href: linkTo(key) }, inline(text));
const date = (iso) => day(seconds(iso));
const span = ({ valid_from: from, valid_to: to }) => (to ? `${date(from)} to ${date(to)}` : `From ${date(from)}`);

function top(...children) {
  const cross = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: "M4 4l8 8M12 4l-8 8" }));
  return el("div", { class: "top" }, children, el("button", { class: "icon", "aria-label": "Close", onclick: closeMemory }, cross));
}

function lead(memory) {
  const doubts = [...(memory.stale ?? []), memory.conflict, ...(memory.problems ?? [])].filter(Boolean);
  const labels = [memory.type === "episodic" ? "event" : "fact", PRIORITIES[memory.priority], memory.reviewed && "reviewed"];
  return el(
    "div",
    { class: "lead" },
    memory.title && el("h2", { dir: "auto" }, inline(memory.title)),
    prose(memory.body),
    el(
      "div",
      { class: "facts" },
      memory.archived && badge("archived", "warn"),
      doubts.map((doubt) => badge(doubt, "warn")),
      labels.map((label) => label && badge(label)),
      (memory.tags ?? []).map((tag) => badge(`#${tag}`)),
    ),
  );
}

function validity(memory) {
  const { valid_from: from, valid_to: to, chain, key } = memory;
  const place = chain.findIndex((member) => member.key === key);
  const other = (member, at) => [
    [el("i", { class: "line supersedes" }), at < place ? "Before" : "After"],
    [mention(member), el("span", { class: "muted after" }, span(member))],
  ];
  const others = chain.map((member, at) => at !== place && other(member, at));
  const holds = seconds(from) <= now() && !(seconds(to) <= now());
  const rows = [[holds ? "Holds" : "Valid", span(memory)], ...others.filter(Boolean), memory.source && ["Source", memory.source]];
  return section("Validity", pairs(rows.filter(Boolean)), chain.length > 0 && `${place + 1} of ${chain.length} in its chain`);
}

function retention({ curve, retention, uses = 0 }) {
  const note = `${counted(uses, "use")} so far. It halves every ${Math.round(curve.at(-1)[1])} days until the next.`;
  return section("Retention", [curveChart(curve), el("p", { class: "muted" }, note)], percent(retention));
}

function links(memory) {
  const named = (names) => (link) => [[el("i", { class: `line ${link.relation}` }), names[link.relation]], mention(link)];
  return section("Links", pairs([...memory.links.map(named(OUTWARD)), ...memory.backlinks.map(named(INWARD))]));
}

function files({ files = {} }) {
  const file = ([path, status]) => el("p", { class: "file" }, el("code", {}, path), status in FILE_TONES && badge(status, FILE_TONES[status]));
  return section("Anchored files", Object.keys(files).length > 0 && Object.entries(files).map(file));
}

function history({ events, versions, created }) {
  const quoted = (text) => el("span", { class: "muted" }, " “", inline(text), "”");
  const told = (event) => [event.kind === "injected" ? "Injected by a hook" : capitalised(event.kind), event.query && [" for", quoted(event.query)]];
  const steps = [
    ...(events.some((event) => event.kind === "stored") ? [] : [[seconds(created), "Created"]]),
    ...events.map((event) => [event.at, told(event)]),
    ...versions.map((kept) => [seconds(kept.saved), [`Version ${kept.version} kept:`, quoted(kept.text)]]),
  ];
  return section("History", pairs(steps.sort((a, b) => b[0] - a[0]).map(([at, what]) => [day(at), what])));
}

function contents(memory) {
  if (memory.error) return [top(), el("p", { class: "nothing" }, memory.error)];
  panel.style.setProperty("--hue", colourOf(memory.project));
  const path = section("On disk", el("code", { class: "path" }, memory.path));
  const parts = [lead, validity, retention, links, files, history].map((part) => part(memory));
  return [top(el("span", { class: "dot" }), el("b", {}, memory.project)), ...parts, path].filter(Boolean);
}

let drawn = { memory: null, key: "" };

function draw() {
  const memory = state.openKey && state.vault ? state.memory : null;
  if (memory === drawn.memory) return;
  const hadFocus = panel.contains(document.activeElement);
  if (panel.hidden) opener = document.activeElement;
  panel.hidden = !memory;
  document.title = memory?.headline ? `${plain(memory.headline)} · recall-vault` : "recall-vault";
  keepingFocus(panel, () => panel.replaceChildren(...(memory ? contents(memory) : [])));
  if (memory && state.openKey !== drawn.key) {
    panel.scrollTop = 0;
    panel.focus();
  } else if (!memory && hadFocus) {
    (opener.isConnected && opener !== document.body ? opener : $("#rows [tabindex='0']"))?.focus();
  }
  drawn = { memory, key: state.openKey };
}

export function startMemory() {
  on("memory openKey vault", draw);
}

// The timeline: replay, any date, and the conversations.

import { $, el, setOptions } from "./dom.js";
import { day, localDate, plain, shortDay } from "./format.js";
import { DAY, colourOf, moment, now, passes } from "./notes.js";
import { on, set, state } from "./state.js";

const BARS = 90;
const MARKS = 50;
const REPLAY_SECONDS = 12;
const REPLAY_STEP_MS = 60;

const slider = $("#slider");
let first = now();
let player = null;

const shareOf = (at) => Math.min(1, Math.max(0, (at - first) / (now() - first)));
const momentAt = (share) => (share >= 1 ? null : first + share * (now() - first));

function drawBars() {
  const nodes = [...state.nodes.values()];
  const earliest = nodes.reduce((least, node) => Math.min(least, node.created), now() - 60);
  first = earliest - 0.015 * (now() - earliest);
  const counts = Array(BARS).fill(0);
  for (const node of nodes.filter(passes)) counts[Math.min(BARS - 1, Math.floor(BARS * shareOf(node.created)))]++;
  const most = Math.max(1, ...counts);
  $("#bars").replaceChildren(...counts.map((count) => el("i", { "--share": count && Math.max(0.08, count / most) })));
  $("#date").max = localDate(now());
}

function drawMoment() {
  const share = state.at ? shareOf(state.at) : 1;
  slider.value = share * slider.max;
  slider.style.setProperty("--share", share);
  slider.ariaValueText = state.at ? day(state.at) : "Now";
  if (document.activeElement !== $("#date")) $("#date").value = localDate(moment());
  $("#now").ariaPressed = !state.at;
  [...$("#bars").children].forEach((bar, at) => bar.classList.toggle("ahead", at / BARS > share));
}

function drawConversations() {
  const { conversations, conversationId, project } = state;
  const listed = conversations.filter((each) => !project || each.project === project || each.id === conversationId);
  const label = (each) => `${shortDay(each.start)} · ${plain(each.title).slice(0, 60)}`;
  const prompt = listed.length ? `Pick a conversation (${listed.length})` : "No conversations yet";
  setOptions($("#conversation"), [["", prompt], ...listed.map((each) => [each.id, label(each)])], conversationId);
  const mark = (each) =>
    el("button", {
      class: each.id === conversationId ? "chosen" : "",
      title: label(each),
      tabindex: -1, // the select beside them is the keyboard's way
      "--share": shareOf(each.start),
      "--hue": colourOf(each.project),
      onclick: () => pick(each.id === conversationId ? "" : each.id),
    });
  // Of marks that would cover each other, the latest is drawn.
  const byPlace = new Map(listed.toReversed().map((each) => [Math.round(MARKS * shareOf(each.start)), each]));
  $("#marks").replaceChildren(...[...byPlace.values()].map(mark));
}

// The map shows the vault as that conversation left it; the latest may still be going on.
function pick(id) {
  stop();
  const place = state.conversations.findIndex((each) => each.id === id);
  set({ conversationId: id, query: "", at: place > 0 ? state.conversations[place].end : null });
}

function goTo(at) {
  stop();
  set({ at: at && at < now() ? at : null });
}

function play() {
  const from = state.at ? shareOf(state.at) : 0;
  const started = performance.now();
  const advance = () => {
    set({ at: momentAt(from + (performance.now() - started) / 1000 / REPLAY_SECONDS) });
    if (!state.at) stop();
  };
  player = setInterval(advance, REPLAY_STEP_MS);
  $("#play").ariaPressed = true;
  $("#heading").ariaLive = "off";
  advance();
}

function stop() {
  clearInterval(player);
  player = null;
  $("#play").ariaPressed = false;
  $("#heading").ariaLive = "polite";
}

function onSliderKey(event) {
  const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  goTo(Math.max(first, moment() + direction * Math.min(DAY, (now() - first) / 20)));
}

export function startTimeline() {
  on("nodes project tag type", drawBars);
  on("nodes project tag type at", drawMoment);
  on("conversations conversationId project", drawConversations);
  on("at", () => state.at || stop());
  slider.addEventListener("input", () => goTo(momentAt(slider.value / slider.max)));
  slider.addEventListener("keydown", onSliderKey);
  $("#date").addEventListener("change", ({ target }) => goTo(new Date(`${target.value}T23:59:59.999`) / 1000));
  $("#now").addEventListener("click", () => goTo(null));
  $("#play").addEventListener("click", () => (player ? stop() : play()));
  $("#conversation").addEventListener("change", (event) => pick(event.target.value));
}

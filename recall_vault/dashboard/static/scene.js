// What the map shows, whatever the camera does: dots, the links between them, and islands.

import { endingOf, hueOf, moment, retentionOf } from "./notes.js";
import { state } from "./state.js";

const RADII = { 1: 0.24, 2: 0.36, 3: 0.52 };
const FAINTEST = 0.22;
const SET_ASIDE = 0.12;

// The notes that a search or a conversation singles out, in order; null if none does.
function singledOut() {
  const notes = state.found ? state.found.results : state.conversation?.events?.flatMap((event) => event.notes);
  return notes ? new Set(notes.map((note) => note.key)) : null;
}

export function buildScene() {
  const at = moment();
  const chosen = singledOut();
  const hues = new Map(state.vault.order.map((project) => [project, hueOf(project)]));
  const dots = new Map();
  const peopled = new Set();
  for (const node of state.shown) {
    const [x, y, island] = node.spot;
    const isAside = Boolean(chosen) && !chosen.has(node.key);
    const isEnded = Boolean(endingOf(node, at));
    const retained = isEnded ? 0.7 : FAINTEST + (1 - FAINTEST) * Math.sqrt(retentionOf(node, at));
    const strength = isAside ? SET_ASIDE : chosen ? 1 : retained;
    dots.set(node.key, { node, x, y, radius: RADII[node.priority], hue: hues.get(node.project) ?? 0, strength, isEnded, isAside });
    peopled.add(island);
  }
  const links = [];
  for (const from of dots.values()) {
    for (const [relation, key] of from.node.links ?? []) {
      const to = dots.get(key);
      if (to && to !== from) links.push({ from, to, relation, isAside: from.isAside || to.isAside });
    }
  }
  const named = [...(chosen ?? [])].map((key) => dots.get(key)).filter(Boolean);
  return { dots, links, named, islands: state.vault.islands.filter((_, at) => peopled.has(at)) };
}

export function dotAt(scene, camera, [left, top]) {
  const [x, y] = camera.toWorld(left, top);
  let [nearest, least] = [null, 9 / camera.scale];
  for (const dot of scene.dots.values()) {
    const gap = Math.sqrt((dot.x - x) ** 2 + (dot.y - y) ** 2) - dot.radius;
    if (gap < least) [nearest, least] = [dot, gap];
  }
  return nearest;
}

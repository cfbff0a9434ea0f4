// The map of memories. It draws only when something changed.

import { Backdrop, blankContext } from "./backdrop.js";
import { Camera } from "./camera.js";
import { $, el } from "./dom.js";
import { inline } from "./format.js";
import { ZOOM_STEP, followGestures } from "./gestures.js";
import { paintLabels } from "./labels.js";
import { HUES, colourOf, linkTo, passes } from "./notes.js";
import { paintDot, paintLink, paintRing } from "./paint.js";
import { buildScene, dotAt } from "./scene.js";
import { on, set, state } from "./state.js";

const COLOURS = ["page", "panel", "island", "border", "text", "muted", "supersedes", "fixes", "caused-by", "depends-on", "related"];
const MOST_NAMED = 6;

const canvas = $("#map canvas");
const camera = new Camera();
const backdrop = new Backdrop(redraw);
let scene = null;
let colours = null;
let frame = 0;

function readColours() {
  const style = getComputedStyle(canvas);
  const read = (name) => style.getPropertyValue(`--${name}`);
  const hues = Array.from({ length: HUES }, (_, at) => read(`hue-${at}`));
  return { ...Object.fromEntries(COLOURS.map((name) => [name, read(name)])), hues, font: style.fontFamily };
}

function redraw() {
  frame ||= requestAnimationFrame(draw);
}

function draw() {
  frame = 0;
  if (!state.vault || !camera.width) return;
  scene ??= buildScene();
  colours ??= readColours();
  const context = blankContext(canvas, camera, colours);
  backdrop.paint(context, scene, camera, colours);

  const [open, pointed] = [state.openKey, state.pointedKey].map((key) => scene.dots.get(key));
  const links = open || pointed ? scene.links.filter(({ from, to }) => [from, to].some((dot) => dot === open || dot === pointed)) : [];
  context.globalAlpha = 1;
  for (const link of links.slice(0, 200)) paintLink(context, link, camera, colours, 2.2);
  // Among thousands of dots, a few singled out would be too small to see.
  if (camera.scale < 8) for (const dot of scene.named) paintRing(context, dot, camera, colours.hues[dot.hue]);
  paintLabels(context, scene, camera, colours, open ? [open] : scene.named.slice(0, MOST_NAMED));
  for (const dot of [pointed, open].filter(Boolean)) {
    paintDot(context, dot, camera, colours, 1);
    paintRing(context, dot, camera, dot === open ? colours.text : colours.muted);
  }
}

// The filters decide the frame and the moment does not, so a replay fills a still picture.
function fit() {
  const peopled = new Set([...state.nodes.values()].filter(passes).map((node) => node.spot[2]));
  camera.fit(state.vault?.islands.filter((_, at) => peopled.has(at)) ?? []);
  redraw();
}

function revealOpenMemory() {
  const [x, y] = state.nodes.get(state.openKey)?.spot ?? [];
  if (x !== undefined && !camera.isFitted && !camera.sees(x, y, -30)) Object.assign(camera, { x, y });
}

function hovered(point) {
  const dot = point && scene && dotAt(scene, camera, point);
  const tip = $("#tip");
  canvas.classList.toggle("pointing", Boolean(dot));
  tip.hidden = !dot;
  set({ pointedKey: dot?.node.key ?? "" });
  if (!dot) return;
  tip.replaceChildren(...inline(dot.node.text));
  const [x, y] = point;
  tip.style.left = `${Math.max(4, Math.min(x + 14, camera.width - tip.offsetWidth - 4))}px`;
  tip.style.top = `${y + 20 + tip.offsetHeight < camera.height ? y + 18 : y - tip.offsetHeight - 14}px`;
}

function tapped(point) {
  const dot = scene && dotAt(scene, camera, point);
  if (dot) location.hash = linkTo(dot.node.key);
}

function moved() {
  hovered(null);
  redraw();
}

function drawProjects() {
  const largest = Object.entries(state.vault.projects).sort((a, b) => b[1] - a[1]).slice(0, HUES);
  const key = ([name]) => el("span", { "--hue": colourOf(name) }, el("i", { class: "dot" }), name);
  $("#projects").replaceChildren(...largest.map(key));
}

export function startMap() {
  on("vault", drawProjects);
  on("nodes", () => camera.isFitted && fit());
  on("project tag type", fit);
  on("shown curves found conversation", () => (scene = null));
  on("openKey", revealOpenMemory);
  on("shown curves found conversation openKey pointedKey", redraw);
  addEventListener("themechange", () => {
    colours = null;
    redraw();
  });
  new ResizeObserver(() => {
    Object.assign(camera, { width: canvas.clientWidth, height: canvas.clientHeight });
    if (camera.isFitted) fit();
    revealOpenMemory();
    draw();
  }).observe(canvas);
  followGestures(canvas, camera, { moved, tapped, hovered, fit });
  for (const [button, factor] of [["#zoom-in", ZOOM_STEP], ["#zoom-out", 1 / ZOOM_STEP]]) {
    $(button).addEventListener("click", () => {
      camera.zoom(factor);
      redraw();
    });
  }
  $("#fit").addEventListener("click", fit);
}

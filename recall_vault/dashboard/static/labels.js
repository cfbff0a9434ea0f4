// Names on the map. The most important come first, and one that would cover something is left out.

import { plain } from "./format.js";
import { radiusOf } from "./paint.js";

const TOUCHABLE_SCALE = 12; // from here on, labels keep off the dots
const READING_SCALE = 48; // from here on, every dot is named that has room
const MOST_LABELS = 140;
const [WIDEST, LINE] = [128, 14];
const words = new Intl.Segmenter(undefined, { granularity: "word" });
const wrapped = new WeakMap();

function linesOf(context, node) {
  if (!wrapped.has(node)) {
    const lines = [""];
    for (const { segment } of words.segment(plain(node.text))) {
      const mayBreak = lines.at(-1) && /[\p{L}\p{N}]/u.test(segment);
      if (mayBreak && context.measureText(lines.at(-1) + segment).width > WIDEST) lines.push("");
      lines[lines.length - 1] += segment.slice(0, 22);
    }
    const kept = lines.slice(0, 2).map((line, at) => line.trim() + (at && lines.length > 2 ? "…" : ""));
    wrapped.set(node, { lines: kept, width: Math.max(...kept.map((line) => context.measureText(line).width)) });
  }
  return wrapped.get(node);
}

function isFree([x, y, width, height], taken) {
  return !taken.some(([left, top, wide, high]) => x < left + wide && left < x + width && y < top + high && top < y + height);
}

function nameIslands(context, islands, camera, colours, taken) {
  context.font = `600 12px ${colours.font}`;
  Object.assign(context, { fillStyle: colours.muted, strokeStyle: colours.page, lineWidth: 4, lineJoin: "round" });
  for (const { name, x, y, radius } of islands.toSorted((a, b) => b.radius - a.radius)) {
    const [left, top] = camera.toScreen(x, y - radius);
    const width = context.measureText(name).width + 8;
    const box = [left - width / 2, top - LINE - 2, width, LINE];
    if (!isFree(box, taken)) continue;
    taken.push(box);
    context.strokeText(name, left, top - LINE / 2 - 2);
    context.fillText(name, left, top - LINE / 2 - 2);
  }
}

function nameDot(context, dot, camera, colours, taken) {
  const { lines, width } = linesOf(context, dot.node);
  const [x, y] = camera.toScreen(dot.x, dot.y);
  const [wide, high, gap] = [width + 12, LINE * lines.length + 6, radiusOf(dot, camera) + 6];
  const beside = [-high / 2, -high, 0].flatMap((up) => [[x + gap, y + up], [x - gap - wide, y + up]]);
  const box = [[x - wide / 2, y + gap], [x - wide / 2, y - gap - high], ...beside]
    .map((corner) => [...corner, wide, high])
    .find((box) => box[0] >= 0 && box[0] + wide <= camera.width && isFree(box, taken));
  if (!box) return;
  taken.push(box);
  Object.assign(context, { fillStyle: colours.panel, strokeStyle: colours.border, lineWidth: 1 });
  context.beginPath();
  context.roundRect(...box, 6);
  context.fill();
  context.stroke();
  context.fillStyle = dot.isEnded ? colours.muted : colours.text;
  lines.forEach((line, at) => context.fillText(line, box[0] + wide / 2, box[1] + 3 + LINE * (at + 0.55)));
}

// The dots in `first` are named at any zoom.
export function paintLabels(context, scene, camera, colours, first) {
  Object.assign(context, { textAlign: "center", textBaseline: "middle", globalAlpha: 1 });
  const taken = [];
  nameIslands(context, scene.islands, camera, colours, taken);
  const isSeen = (dot) => camera.sees(dot.x, dot.y);
  const isWanted = camera.scale >= (first.length ? TOUCHABLE_SCALE : READING_SCALE);
  const inView = isWanted ? [...scene.dots.values()].filter((dot) => !dot.isAside && isSeen(dot)) : first;
  for (const dot of inView) {
    const [x, y] = camera.toScreen(dot.x, dot.y);
    const radius = radiusOf(dot, camera);
    taken.push([x - radius, y - radius, 2 * radius, 2 * radius]);
  }
  context.font = `11.5px ${colours.font}`;
  const rest = camera.scale >= READING_SCALE ? inView.toSorted((a, b) => b.radius - a.radius) : [];
  for (const dot of new Set([...first.filter(isSeen), ...rest.slice(0, MOST_LABELS)])) {
    nameDot(context, dot, camera, colours, taken);
  }
}

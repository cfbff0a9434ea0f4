// A memory's retention from its first day, and where it is heading if nothing uses it.

import { svg } from "./dom.js";
import { percent, shortDay } from "./format.js";
import { DAY, now, retentionOn } from "./notes.js";

const [WIDTH, HEIGHT, SAMPLES] = [360, 62, 90];

export function curveChart(curve) {
  const today = now();
  const start = Math.min(curve[0][0], today);
  const end = today + Math.max(curve.at(-1)[1] * DAY, (today - start) / 3);
  const x = (at) => (WIDTH * (at - start)) / (end - start);
  const y = (at) => 4 + (HEIGHT - 4) * (1 - retentionOn(curve, at));
  const line = (from, to) => {
    const even = Array.from({ length: SAMPLES + 1 }, (_, step) => from + ((to - from) * step) / SAMPLES);
    const jumps = curve.flatMap(([at]) => [at - 1, at]).filter((at) => at > from && at < to);
    return `M${[...even, ...jumps].sort((a, b) => a - b).map((at) => `${x(at)},${y(at)}`).join("L")}`;
  };
  const label = (at, text, anchor) => svg("text", { x: x(at), y: HEIGHT + 14, "text-anchor": anchor }, text);
  const past = line(start, today);
  const isRoomy = x(today) > 60;
  return svg(
    "svg",
    { class: "curve", viewBox: `0 0 ${WIDTH} ${HEIGHT + 18}`, role: "img", "aria-label": `Retention is ${percent(retentionOn(curve, today))} today` },
    svg("path", { class: "axis", d: `M0,${HEIGHT}H${WIDTH}` }),
    svg("path", { class: "area", d: `${past}V${HEIGHT}H0Z` }),
    svg("path", { d: past }),
    svg("path", { class: "ahead", d: line(today, end) }),
    svg("circle", { cx: x(today), cy: y(today), r: 4.5 }),
    isRoomy && label(start, shortDay(start), "start"),
    label(today, "today", isRoomy ? "middle" : "start"),
    label(end, shortDay(end), "end"),
  );
}

// Painting a scene's islands, links and dots.

const TURN = 2 * Math.PI;
const DETAILED_SCALE = 9; // from here on there is room for arrows and strokes
const LARGEST_SCALE = 36; // dots stop growing, which makes room for their labels
const CLEAR_LINKS = 150; // more than this in view, and they are drawn fainter
const MOST_LINKS = 2500;

export const radiusOf = (dot, camera) => Math.max(0.8, dot.radius * Math.min(camera.scale, LARGEST_SCALE));

function circle(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
}

export function paintScene(context, scene, camera, colours) {
  context.globalAlpha = 1;
  context.fillStyle = colours.island;
  for (const { x, y, radius } of scene.islands) {
    circle(context, ...camera.toScreen(x, y), radius * camera.scale);
    context.fill();
  }
  const inView = scene.links.filter(({ from, to }) => camera.sees(from.x, from.y, 200) || camera.sees(to.x, to.y, 200));
  const length = ({ from, to }) => Math.abs(from.x - to.x) + Math.abs(from.y - to.y);
  const links = inView.length > MOST_LINKS ? inView.sort((a, b) => length(a) - length(b)).slice(0, MOST_LINKS) : inView;
  const strength = 0.75 * Math.min(1, Math.max(0.2, Math.sqrt(CLEAR_LINKS / links.length)));
  for (const link of links) {
    const isFar = inView.length > CLEAR_LINKS && length(link) * camera.scale > 200;
    context.globalAlpha = strength * (link.isAside || isFar ? 0.2 : 1);
    paintLink(context, link, camera, colours, camera.scale < DETAILED_SCALE || isFar ? 1 : 1.3);
  }
  for (const dot of scene.dots.values()) {
    if (camera.sees(dot.x, dot.y, 20)) paintDot(context, dot, camera, colours, dot.strength);
  }
}

export function paintLink(context, { from, to, relation }, camera, colours, width) {
  const [start, end] = [from, to].map((dot) => camera.toScreen(dot.x, dot.y));
  context.strokeStyle = context.fillStyle = colours[relation];
  context.lineWidth = width;
  context.beginPath();
  if (width <= 1) {
    context.moveTo(...start);
    context.lineTo(...end);
    return context.stroke();
  }
  const bend = [(start[0] + end[0]) / 2 + (end[1] - start[1]) * 0.14, (start[1] + end[1]) / 2 - (end[0] - start[0]) * 0.14];
  const towardBend = ([x, y], distance) => {
    const angle = Math.atan2(bend[1] - y, bend[0] - x);
    return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
  };
  const tip = towardBend(end, radiusOf(to, camera) + 2);
  context.setLineDash(relation === "supersedes" ? [4, 3] : []);
  context.moveTo(...towardBend(start, radiusOf(from, camera) + 1));
  context.quadraticCurveTo(...bend, ...tip);
  context.stroke();
  context.setLineDash([]);
  if (relation === "related") return;
  const angle = Math.atan2(bend[1] - end[1], bend[0] - end[0]);
  const size = Math.min(7, camera.scale / 3 + 1);
  context.beginPath();
  context.moveTo(...tip);
  for (const turn of [0.45, -0.45]) context.lineTo(tip[0] + size * Math.cos(angle + turn), tip[1] + size * Math.sin(angle + turn));
  context.fill();
}

export function paintDot(context, dot, camera, colours, strength) {
  const [x, y] = camera.toScreen(dot.x, dot.y);
  const radius = radiusOf(dot, camera);
  if (radius > 5 && !dot.isAside) {
    context.globalAlpha = 1; // links pass behind a faded dot, not through it
    context.fillStyle = colours.island;
    circle(context, x, y, radius);
    context.fill();
  }
  context.globalAlpha = strength;
  if (dot.isEnded && radius > 2) {
    const reach = (radius - 0.7) * Math.SQRT1_2;
    context.strokeStyle = colours.hues[dot.hue];
    context.lineWidth = radius > 5 ? 1.5 : 1;
    circle(context, x, y, radius - 0.7);
    context.moveTo(x - reach, y + reach);
    context.lineTo(x + reach, y - reach);
    return context.stroke();
  }
  context.fillStyle = dot.isEnded ? colours.related : colours.hues[dot.hue];
  if (radius < 1.5) return context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  circle(context, x, y, radius);
  context.fill();
}

export function paintRing(context, dot, camera, colour) {
  context.globalAlpha = 1;
  context.strokeStyle = colour;
  context.lineWidth = 2;
  circle(context, ...camera.toScreen(dot.x, dot.y), radiusOf(dot, camera) + 4);
  context.stroke();
}

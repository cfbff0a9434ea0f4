// Mouse, touch and keys on the map.

const TAP_PIXELS = 5;
const KEY_PIXELS = 60;
export const ZOOM_STEP = 1.5;

export function followGestures(canvas, camera, { moved, tapped, hovered, fit }) {
  const pointers = new Map();
  let travelled = 0;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  });
  canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    const before = pointers.get(pointerId);
    if (!before) return hovered([x, y]);
    pointers.set(pointerId, [x, y]);
    travelled += Math.hypot(x - before[0], y - before[1]);
    if (travelled < TAP_PIXELS) return;
    const [, other] = [...pointers].find(([id]) => id !== pointerId) ?? [];
    const reach = ([left, top]) => Math.hypot(left - other[0], top - other[1]) || 1;
    camera.pan((x - before[0]) / pointers.size, (y - before[1]) / pointers.size);
    if (other) camera.zoom(reach([x, y]) / reach(before), (x + other[0]) / 2, (y + other[1]) / 2);
    moved();
  });
  // Not on pointerup: the click that follows a tap would land on the memory that it opened.
  canvas.addEventListener("click", (event) => travelled < TAP_PIXELS && tapped([event.offsetX, event.offsetY]));
  for (const name of ["pointerup", "pointercancel"]) canvas.addEventListener(name, (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => hovered(null));

  const onWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    camera.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    moved();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });

  const keys = {
    ArrowLeft: () => camera.pan(KEY_PIXELS, 0),
    ArrowRight: () => camera.pan(-KEY_PIXELS, 0),
    ArrowUp: () => camera.pan(0, KEY_PIXELS),
    ArrowDown: () => camera.pan(0, -KEY_PIXELS),
    "+": () => camera.zoom(ZOOM_STEP),
    "=": () => camera.zoom(ZOOM_STEP),
    "-": () => camera.zoom(1 / ZOOM_STEP),
    0: fit,
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
    moved();
  });
}

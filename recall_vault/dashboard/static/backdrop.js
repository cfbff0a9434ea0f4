// The scene as a picture, a little larger than the view. Moving the camera only slides and stretches it,
// so panning costs the same for any number of notes. It is painted again when the camera rests.

import { Camera } from "./camera.js";
import { paintScene } from "./paint.js";

const REST_MS = 120;
const QUICK_ITEMS = 600; // a scene this small is simply painted for every frame
const OVERHANG = 0.4; // of the view, on each side

export class Backdrop {
  #canvas = document.createElement("canvas");
  #scene = null;
  #colours = null;
  #camera = null;
  #view = "";
  #rest = 0;

  constructor(redraw) {
    this.redraw = redraw;
  }

  paint(context, scene, camera, colours) {
    if (scene.dots.size + scene.links.length <= QUICK_ITEMS) return paintScene(context, scene, camera, colours);
    const view = JSON.stringify(camera);
    if (scene !== this.#scene || colours !== this.#colours) {
      this.#renew(scene, camera, colours);
      this.#view = view;
    }
    clearTimeout(this.#rest);
    if (view !== this.#view) {
      this.#rest = setTimeout(() => {
        this.#scene = null;
        this.redraw();
      }, REST_MS);
    }
    const painted = this.#camera;
    const stretch = camera.scale / painted.scale;
    const corner = camera.toScreen(...painted.toWorld(0, 0)).map((at) => Math.round(at * devicePixelRatio) / devicePixelRatio);
    context.globalAlpha = 1;
    context.drawImage(this.#canvas, ...corner, painted.width * stretch, painted.height * stretch);
  }

  #renew(scene, camera, colours) {
    const [width, height] = [camera.width, camera.height].map((size) => size + 2 * Math.round(size * OVERHANG));
    [this.#scene, this.#colours] = [scene, colours];
    this.#camera = Object.assign(new Camera(), camera, { width, height });
    paintScene(blankContext(this.#canvas, this.#camera, colours), scene, this.#camera, colours);
  }
}

export function blankContext(canvas, { width, height }, colours) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.globalAlpha = 1;
  context.fillStyle = colours.page;
  context.fillRect(0, 0, width, height);
  return context;
}

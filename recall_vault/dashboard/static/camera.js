// Which part of the map is in view: `x` and `y` are at the middle, and `scale` is pixels per unit.

const [LEAST_SCALE, MOST_SCALE, MOST_FITTED_SCALE] = [0.3, 220, 46];
const MARGIN = { x: 16, top: 58, bottom: 48 };

export class Camera {
  x = 0;
  y = 0;
  scale = 20;
  width = 0;
  height = 0;
  isFitted = true; // until the user moves it, it follows the vault and the window

  toScreen(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  toWorld(left, top) {
    return [(left - this.width / 2) / this.scale + this.x, (top - this.height / 2) / this.scale + this.y];
  }

  pan(right, down) {
    this.x -= right / this.scale;
    this.y -= down / this.scale;
    this.isFitted = false;
  }

  // The point under (left, top) stays where it is.
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const anchor = this.toWorld(left, top);
    this.scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, this.scale * factor));
    const [nowLeft, nowTop] = this.toScreen(...anchor);
    this.pan(left - nowLeft, top - nowTop);
  }

  fit(circles) {
    this.isFitted = true;
    if (!circles.length || !this.width) return;
    const edge = (pick, axis, sign) => pick(...circles.map((circle) => circle[axis] + sign * circle.radius));
    const [left, right, top, bottom] = [edge(Math.min, "x", -1), edge(Math.max, "x", 1), edge(Math.min, "y", -1), edge(Math.max, "y", 1)];
    const across = (this.width - 2 * MARGIN.x) / (right - left);
    const down = (this.height - MARGIN.top - MARGIN.bottom) / (bottom - top);
    this.scale = Math.max(LEAST_SCALE, Math.min(across, down, MOST_FITTED_SCALE));
    this.x = (left + right) / 2;
    this.y = (top + bottom) / 2 + (MARGIN.bottom - MARGIN.top) / 2 / this.scale;
  }

  sees(x, y, margin = 0) {
    const reach = (size) => (size / 2 + margin) / this.scale;
    return Math.abs(x - this.x) <= reach(this.width) && Math.abs(y - this.y) <= reach(this.height);
  }
}

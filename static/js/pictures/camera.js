// Which part of the map is in view, and the pointers and keys that change it.
const [MARGIN, MOST_ZOOM, KEY_ZOOM, KEY_PAN, DRAG] = [24, 200, 1.5, 60, 4];
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const clamped = (value, [least, most]) => Math.min(most, Math.max(least, value));

/** A place (x, y) of the map is shown at (x × scale + left, y × scale + top). */
export class Camera {
  width = 0;
  height = 0;

  constructor(bounds) {
    this.bounds = bounds;
    this.reset();
  }

  reset() {
    const { across, down } = this.bounds;
    [this.x, this.y, this.zoom] = [(across[0] + across[1]) / 2, (down[0] + down[1]) / 2, 1];
  }

  get scale() {
    const fitting = (length, [first, last]) => (length - 2 * MARGIN) / Math.max(0.05, last - first);
    return this.zoom * Math.min(fitting(this.width, this.bounds.across), fitting(this.height, this.bounds.down));
  }

  get left() {
    return this.width / 2 - this.x * this.scale;
  }

  get top() {
    return this.height / 2 - this.y * this.scale;
  }

  toScreen(x, y) {
    return [x * this.scale + this.left, y * this.scale + this.top];
  }

  toMap(column, row) {
    return [(column - this.left) / this.scale, (row - this.top) / this.scale];
  }

  pan(right, down) {
    this.x = clamped(this.x - right / this.scale, this.bounds.across);
    this.y = clamped(this.y - down / this.scale, this.bounds.down);
  }

  zoomAt(factor, column = this.width / 2, row = this.height / 2) {
    const place = this.toMap(column, row);
    this.zoom = clamped(this.zoom * factor, [1, MOST_ZOOM]);
    const [movedColumn, movedRow] = this.toScreen(...place);
    this.pan(column - movedColumn, row - movedRow);
  }

  /** Whether the key was one of ours. */
  press(key, finely = false) {
    if (key in ARROWS) this.pan(...ARROWS[key].map((sign) => sign * (finely ? KEY_PAN / 10 : KEY_PAN)));
    else if (key === "+" || key === "=") this.zoomAt(KEY_ZOOM);
    else if (key === "-") this.zoomAt(1 / KEY_ZOOM);
    else if (key === "0") this.reset();
    else return false;
    return true;
  }
}

/** Dragging, pinching and the wheel. Calls `point` for a pointer that hovers, and `tap` for a click. */
export function steer(surface, camera, { moved, point, tap }) {
  const held = new Map();
  let travelled = 0;
  const placeOf = (event) => [event.offsetX, event.offsetY];
  const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

  surface.onpointerdown = (event) => {
    if (event.button) return;
    travelled = held.size ? Infinity : 0;
    held.set(event.pointerId, placeOf(event));
    surface.setPointerCapture(event.pointerId);
  };
  surface.onpointermove = (event) => {
    const [before, now] = [held.get(event.pointerId), placeOf(event)];
    if (!before) return point(now);
    const other = [...held.values()].find((place) => place !== before);
    held.set(event.pointerId, now);
    travelled += apart(before, now);
    if (travelled < DRAG) return;
    if (other) camera.zoomAt(apart(now, other) / Math.max(1, apart(before, other)), ...other);
    else camera.pan(now[0] - before[0], now[1] - before[1]);
    moved();
  };
  surface.onpointerup = (event) => held.delete(event.pointerId) && travelled < DRAG && tap(placeOf(event));
  surface.onpointercancel = (event) => held.delete(event.pointerId);
  surface.onpointerleave = () => point(null);

  const wheel = (event) => {
    event.preventDefault();
    const { left, top } = surface.getBoundingClientRect();
    camera.zoomAt(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), event.clientX - left, event.clientY - top);
    moved();
  };
  surface.parentElement.addEventListener("wheel", wheel, { passive: false });
}

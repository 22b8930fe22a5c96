// Where the map looks. A view is {x, y, zoom}, in the map units of clusters.py.

import {clamp} from "./dom.js";

export const WORLD = 2 ** 32;
const WORLD_PIXELS = 512;
const GLIDE_MS = 320;

export const pixelsPerUnit = (zoom) => (WORLD_PIXELS * 2 ** zoom) / WORLD;
export const longitudeOf = (x) => ((((x / WORLD) % 1) + 1) % 1) * 360 - 180;
export const latitudeOf = (y) => (Math.atan(Math.sinh(Math.PI * (1 - (2 * y) / WORLD))) * 180) / Math.PI;

export function viewOf({longitude, latitude, zoom}) {
  const north = Math.asinh(Math.tan((latitude * Math.PI) / 180)) / (2 * Math.PI);
  return {x: (longitude / 360 + 0.5) * WORLD, y: (0.5 - north) * WORLD, zoom};
}

/** How far east `x` is of `from`, the short way round the globe. */
export const eastOf = (x, from) => x - from - Math.round((x - from) / WORLD) * WORLD;

export class Camera {
  view = {x: 0, y: 0, zoom: 0};
  goal = this.view;
  width = 0;
  height = 0;
  maxZoom = 0;
  #frame;

  constructor(onMove) {
    this.onMove = onMove;
  }

  /** The world always fills the map, so that no home shows twice. */
  get minZoom() {
    return Math.max(0, Math.log2(Math.max(this.width, this.height) / WORLD_PIXELS));
  }

  get viewState() {
    const {view, minZoom, maxZoom} = this;
    return {longitude: longitudeOf(view.x), latitude: latitudeOf(view.y), zoom: view.zoom, minZoom, maxZoom};
  }

  /** South, west, north and east, in degrees. */
  get bounds() {
    const {x, y, zoom} = this.goal;
    const [across, down] = [this.width, this.height].map((pixels) => pixels / 2 / pixelsPerUnit(zoom));
    const [west, east] = across > WORLD * 0.499 ? [-180, 180] : [x - across, x + across].map(longitudeOf);
    return [latitudeOf(y + down), west, latitudeOf(y - down), east].map((edge) => Number(edge.toFixed(6)));
  }

  /** A spot in map units as [left, top] on the screen. */
  project({x, y}, view = this.view) {
    const scale = pixelsPerUnit(view.zoom);
    return [eastOf(x, view.x) * scale + this.width / 2, (y - view.y) * scale + this.height / 2];
  }

  /** Whether a screen position is on the map, or within `margin` of it. */
  covers([left, top], margin = 0) {
    return left >= -margin && left <= this.width + margin && top >= -margin && top <= this.height + margin;
  }

  /** The view that shows a frame of [west, north, east, south] with `padding` pixels around it. */
  fitting([west, north, east, south], padding, closest) {
    const room = (pixels) => Math.max(pixels - 2 * padding, pixels / 2);
    const scale = Math.min(room(this.width) / (east - west), room(this.height) / (south - north));
    const zoom = Math.min(Math.log2(scale / pixelsPerUnit(0)), closest);
    return {x: (west + east) / 2, y: (north + south) / 2, zoom};
  }

  jumpTo(view) {
    cancelAnimationFrame(this.#frame);
    this.view = this.goal = this.#allowed(view);
    this.onMove();
  }

  glideTo(view) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.jumpTo(view);
    cancelAnimationFrame(this.#frame);
    const [from, to, start] = [this.view, this.#allowed(view), performance.now()];
    this.goal = to;
    const step = () => {
      const done = 1 - (1 - Math.min((performance.now() - start) / GLIDE_MS, 1)) ** 3;
      const zoom = from.zoom + (to.zoom - from.zoom) * done;
      // Panning in step with the scale keeps the destination on a straight line across the screen.
      const change = 2 ** (from.zoom - to.zoom) - 1;
      const moved = Math.abs(change) < 1e-6 ? done : (2 ** (from.zoom - zoom) - 1) / change;
      const between = {x: from.x + eastOf(to.x, from.x) * moved, y: from.y + (to.y - from.y) * moved, zoom};
      this.view = done < 1 ? between : to;
      if (done < 1) this.#frame = requestAnimationFrame(step);
      this.onMove();
    };
    step();
  }

  #allowed({x, y, zoom}) {
    zoom = clamp(zoom, this.minZoom, this.maxZoom);
    const half = this.height / 2 / pixelsPerUnit(zoom);
    return {x, y: clamp(y, half, WORLD - half), zoom};
  }
}

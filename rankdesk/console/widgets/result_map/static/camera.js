// The map's camera, in Web Mercator. A view is {x, y, zoom}, in the map units of clusters.py.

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

/** Return how far east `x` is of `from`, the short way round the globe. */
export const eastOf = (x, from) => x - from - Math.round((x - from) / WORLD) * WORLD;

export class Camera {
  view = {x: 0, y: 0, zoom: 0};
  target = this.view; // where a glide ends; the same as `view` at rest
  width = 0;
  height = 0;
  maxZoom = 0;
  #animation;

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

  /** The target view's south, west, north and east, in degrees. */
  get bounds() {
    const {x, y, zoom} = this.target;
    const [halfWidth, halfHeight] = [this.width, this.height].map((pixels) => pixels / 2 / pixelsPerUnit(zoom));
    const [west, east] = halfWidth > WORLD * 0.499 ? [-180, 180] : [x - halfWidth, x + halfWidth].map(longitudeOf);
    return [latitudeOf(y + halfHeight), west, latitudeOf(y - halfHeight), east].map((edge) => Number(edge.toFixed(6)));
  }

  /** Project a point in map units to [left, top] on the screen. */
  project({x, y}, view = this.view) {
    const scale = pixelsPerUnit(view.zoom);
    return [eastOf(x, view.x) * scale + this.width / 2, (y - view.y) * scale + this.height / 2];
  }

  /** Return whether a screen position is on the map, or within `margin` pixels of it. */
  covers([left, top], margin = 0) {
    return left >= -margin && left <= this.width + margin && top >= -margin && top <= this.height + margin;
  }

  /** Return the view that fits a frame of [west, north, east, south] with `padding` pixels around it. */
  viewFitting([west, north, east, south], padding, closestZoom) {
    const room = (pixels) => Math.max(pixels - 2 * padding, pixels / 2);
    const scale = Math.min(room(this.width) / (east - west), room(this.height) / (south - north));
    const zoom = Math.min(Math.log2(scale / pixelsPerUnit(0)), closestZoom);
    return {x: (west + east) / 2, y: (north + south) / 2, zoom};
  }

  jumpTo(view) {
    cancelAnimationFrame(this.#animation);
    this.view = this.target = this.#constrain(view);
    this.onMove();
  }

  glideTo(view) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.jumpTo(view);
    cancelAnimationFrame(this.#animation);
    const [from, to, start] = [this.view, this.#constrain(view), performance.now()];
    this.target = to;
    const step = () => {
      const progress = 1 - (1 - Math.min((performance.now() - start) / GLIDE_MS, 1)) ** 3;
      const zoom = from.zoom + (to.zoom - from.zoom) * progress;
      // Panning in step with the scale keeps the destination on a straight line across the screen.
      const change = 2 ** (from.zoom - to.zoom) - 1;
      const moved = Math.abs(change) < 1e-6 ? progress : (2 ** (from.zoom - zoom) - 1) / change;
      const between = {x: from.x + eastOf(to.x, from.x) * moved, y: from.y + (to.y - from.y) * moved, zoom};
      this.view = progress < 1 ? between : to;
      if (progress < 1) this.#animation = requestAnimationFrame(step);
      this.onMove();
    };
    step();
  }

  #constrain({x, y, zoom}) {
    zoom = clamp(zoom, this.minZoom, this.maxZoom);
    const half = this.height / 2 / pixelsPerUnit(zoom);
    return {x, y: clamp(y, half, WORLD - half), zoom};
  }
}

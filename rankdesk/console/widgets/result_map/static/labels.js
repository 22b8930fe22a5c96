// The labels of rings and areas, placed wherever the markers leave room.

import {WORLD, pixelsPerUnit} from "./camera.js";
import {element} from "./dom.js";
import {CollisionGrid} from "./collision_grid.js";
import {applyRingColour} from "./row.js";

const HALF_HEIGHT = 5.5;
const MAX_WIDTH = 150;
const INSETS = {left: 6, right: 44, top: 10, bottom: 34}; // clear of the edges, the zoom buttons and the footer
const MIN_RING_RADIUS = 24; // pixels; a smaller ring gets no label
// Where on its ring a label may go, clockwise from north, best first.
const BEARINGS = [0, 20, -20, 40, -40, 60, -60, 180, 160, -160, 140, -140].map((angle) => (angle * Math.PI) / 180);

const ruler = document.createElement("canvas").getContext("2d");

export class Labels {
  #shown = [];

  constructor(layer, camera) {
    Object.assign(this, {layer, camera});
  }

  show(scene, areas, grid) {
    ruler.font = `600 11px ${getComputedStyle(this.layer).fontFamily}`;
    this.#shown = [];
    for (const ring of scene.rings) if (ring.edge) this.#labelRing(ring, scene.centre, grid);
    for (const area of areas) this.#labelArea(area, grid);
    this.layer.replaceChildren(...this.#shown.map(({node}) => node));
    this.move();
  }

  move() {
    for (const {node, point, offset} of this.#shown) {
      const [left, top] = this.camera.project(point).map((value, axis) => Math.round(value + offset[axis]));
      node.style.translate = `${left}px ${top}px`;
    }
  }

  #labelRing(ring, centre, grid) {
    const radius = centre.y - ring.edge.y;
    if (radius * pixelsPerUnit(this.camera.view.zoom) < MIN_RING_RADIUS) return;
    const width = widthOf(ring.edge.name) + 8;
    const point = BEARINGS.map((angle) => ({
      x: centre.x + radius * Math.sin(angle),
      y: centre.y - radius * Math.cos(angle),
    })).find((candidate) => this.#fits(...this.camera.project(candidate), width, grid));
    if (point) applyRingColour(this.#add("ring-name", ring.edge.name, point, [0, 0], width, grid), ring);
  }

  #labelArea(area, grid) {
    const position = this.camera.project(area);
    const span = area.span * WORLD * pixelsPerUnit(this.camera.view.zoom);
    const reach = Math.min(span * 0.3, 90);
    if (!this.camera.covers(position, reach)) return;
    const width = widthOf(area.name);
    if (span < width * 0.4) return;
    const offset = CollisionGrid.nearest(position, reach, (left, top) => this.#fits(left, top, width, grid));
    if (offset) this.#add("area-name", area.name, area, offset, width, grid);
  }

  #fits(left, top, width, grid) {
    const {camera} = this;
    const isInside =
      left - width / 2 > INSETS.left &&
      left + width / 2 < camera.width - INSETS.right &&
      top > INSETS.top &&
      top < camera.height - INSETS.bottom;
    return isInside && discCentres(left, width).every((x) => grid.isFree(x, top, HALF_HEIGHT));
  }

  #add(className, text, point, offset, width, grid) {
    const [left, top] = this.camera.project(point);
    for (const x of discCentres(left + offset[0], width)) grid.occupy(x, top + offset[1], HALF_HEIGHT + 2);
    const node = element("bdi", className, text);
    node.style.maxWidth = `${MAX_WIDTH}px`;
    this.#shown.push({node, point, offset});
    return node;
  }
}

const widthOf = (text) => Math.min(ruler.measureText(text).width, MAX_WIDTH);

/** Return the x of each disc in a row of discs that covers a line of text. */
function discCentres(middle, width) {
  const length = Math.max(width - 2 * HALF_HEIGHT, 0);
  const steps = Math.max(Math.ceil(length / (1.5 * HALF_HEIGHT)), 1);
  return Array.from({length: steps + 1}, (_, step) => middle + length * (step / steps - 0.5));
}

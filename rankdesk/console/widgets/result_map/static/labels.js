// The names of rings and areas, set wherever the markers leave room.

import {WORLD, pixelsPerUnit} from "./camera.js";
import {element} from "./dom.js";
import {Ground} from "./ground.js";
import {paint} from "./row.js";

const HALF_HEIGHT = 5.5;
const WIDEST = 150;
const CLEAR = {left: 6, right: 44, top: 10, bottom: 34}; // of the edges, the zoom buttons and the footer
const LEAST_RING = 24; // pixels of radius
const TURNS = [0, 20, -20, 40, -40, 60, -60, 180, 160, -160, 140, -140].map((turn) => (turn * Math.PI) / 180);

const ruler = document.createElement("canvas").getContext("2d");

export class Labels {
  #shown = [];

  constructor(layer, camera) {
    Object.assign(this, {layer, camera});
  }

  show(scene, areas, ground) {
    ruler.font = `600 11px ${getComputedStyle(this.layer).fontFamily}`;
    this.#shown = [];
    for (const ring of scene.rings) if (ring.edge) this.#nameRing(ring, scene.centre, ground);
    for (const area of areas) this.#nameArea(area, ground);
    this.layer.replaceChildren(...this.#shown.map(({node}) => node));
    this.move();
  }

  move() {
    for (const {node, spot, offset} of this.#shown) {
      const [left, top] = this.camera.project(spot).map((value, axis) => Math.round(value + offset[axis]));
      node.style.translate = `${left}px ${top}px`;
    }
  }

  #nameRing(ring, centre, ground) {
    const radius = centre.y - ring.edge.y;
    if (radius * pixelsPerUnit(this.camera.view.zoom) < LEAST_RING) return;
    const width = widthOf(ring.edge.name) + 8;
    const spot = TURNS.map((turn) => ({
      x: centre.x + radius * Math.sin(turn),
      y: centre.y - radius * Math.cos(turn),
    })).find((one) => this.#fits(...this.camera.project(one), width, ground));
    if (spot) paint(this.#add("ring-name", ring.edge.name, spot, [0, 0], width, ground), ring);
  }

  #nameArea(area, ground) {
    const at = this.camera.project(area);
    const span = area.span * WORLD * pixelsPerUnit(this.camera.view.zoom);
    const reach = Math.min(span * 0.3, 90);
    if (!this.camera.covers(at, reach)) return;
    const width = widthOf(area.name);
    if (span < width * 0.4) return;
    const offset = Ground.nearest(at, reach, (left, top) => this.#fits(left, top, width, ground));
    if (offset) this.#add("area-name", area.name, area, offset, width, ground);
  }

  #fits(left, top, width, ground) {
    const {camera} = this;
    const isInside =
      left - width / 2 > CLEAR.left &&
      left + width / 2 < camera.width - CLEAR.right &&
      top > CLEAR.top &&
      top < camera.height - CLEAR.bottom;
    return isInside && discs(left, width).every((x) => ground.isFree(x, top, HALF_HEIGHT));
  }

  #add(className, text, spot, offset, width, ground) {
    const [left, top] = this.camera.project(spot);
    for (const x of discs(left + offset[0], width)) ground.take(x, top + offset[1], HALF_HEIGHT + 2);
    const node = element("bdi", className, text);
    node.style.maxWidth = `${WIDEST}px`;
    this.#shown.push({node, spot, offset});
    return node;
  }
}

const widthOf = (text) => Math.min(ruler.measureText(text).width, WIDEST);

/** The middles of a row of discs that covers a line of text. */
function discs(middle, width) {
  const length = Math.max(width - 2 * HALF_HEIGHT, 0);
  const steps = Math.max(Math.ceil(length / (1.5 * HALF_HEIGHT)), 1);
  return Array.from({length: steps + 1}, (_, step) => middle + length * (step / steps - 0.5));
}

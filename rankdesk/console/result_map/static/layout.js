// Which markers a view shows, and where, so that none covers another and each home counts exactly once.
//
// Clusters arrive already apart. The page's homes are taken out of them and pinned first, in order of rank,
// each on the nearest free ground; one that finds none stays in its cluster. Clusters then make way.

import {figure} from "./dom.js";

export const MARGIN = 140; // pixels laid out beyond each edge, so that a pan has markers ready
const GAP = 1.5;
const PIN_REACH = 62;
const CELL = 64;
const TOP = 10; // the ranks that get a larger dot

// Offsets in rings of growing radius, nearest first.
const OFFSETS = [[0, 0, 0]];
for (let radius = 4; radius <= 200; radius += radius < 40 ? 4 : 6) {
  const steps = Math.ceil(radius * 1.1) + 4;
  for (let step = 0; step < steps; step++) {
    const angle = (2 * Math.PI * step) / steps;
    OFFSETS.push([radius * Math.sin(angle), -radius * Math.cos(angle), radius]);
  }
}

/** The discs taken so far, in a grid. */
export class Ground {
  #cells = new Map();

  take(left, top, radius) {
    this.#someCell(left, top, radius, (key) => {
      if (!this.#cells.has(key)) this.#cells.set(key, []);
      this.#cells.get(key).push([left, top, radius]);
    });
  }

  isFree(left, top, radius) {
    const touches = ([x, y, other]) => (x - left) ** 2 + (y - top) ** 2 < (radius + other + GAP) ** 2;
    return !this.#someCell(left, top, radius + GAP, (key) => this.#cells.get(key)?.some(touches));
  }

  /** The offset from a position to the nearest place within `reach` that `fits`, or null. */
  static nearest([left, top], reach, fits) {
    for (const [across, down, distance] of OFFSETS) {
      if (distance > reach) break;
      if (fits(left + across, top + down)) return [across, down];
    }
    return null;
  }

  #someCell(left, top, radius, test) {
    for (let column = Math.floor((left - radius) / CELL); column * CELL <= left + radius; column++) {
      for (let row = Math.floor((top - radius) / CELL); row * CELL <= top + radius; row++) {
        if (test(column * 4096 + row)) return true;
      }
    }
    return false;
  }
}

export function rankedPin(row, isSelected) {
  const text = row.rank ? figure(row.position ?? row.rank) : "–";
  const radius = Math.max(10.5, 2.9 * text.length + 3.5) + (isSelected ? 4 : 0);
  return {key: `home ${row.id}`, kind: "ranked", x: row.x, y: row.y, count: row.rank ? 1 : 0, text, radius, row};
}

/** A pin's head stands above its spot, with its point on it. */
export const lift = ({kind, radius}) => (kind === "cluster" ? 0 : Math.SQRT2 * radius);

/** Markers with their spot (`x`, `y`), `radius`, and `offset` in pixels from that spot. */
export function layOut(scene, camera, ground) {
  if (scene.dotColour) return dots(scene, camera, ground);
  const markers = [];
  const place = (marker, reach) => {
    const [left, top] = camera.project(marker);
    const head = [left, top - lift(marker)];
    const shift = Ground.nearest(head, reach, (x, y) => ground.isFree(x, y, marker.radius));
    if (!shift && reach < Infinity) return false;
    const [across, down] = shift ?? [0, 0];
    ground.take(head[0] + across, head[1] + down, marker.radius);
    markers.push({...marker, offset: [across, down - lift(marker)], isMoved: Boolean(across || down)});
    return true;
  };

  const [pinned, unpinned] = [[], []];
  for (const row of scene.featured) {
    const pin = rankedPin(row, row.id === scene.selected?.id);
    const isPinned = camera.covers(camera.project(row), MARGIN) && place(pin, PIN_REACH);
    if (row.rank) (isPinned ? pinned : unpinned).push(row);
  }

  const taken = new Set(pinned.map((row) => row.node));
  const rest = [];
  scene.eachRun(Math.floor(camera.view.zoom), (start, stop) => {
    if (!camera.covers(camera.project(scene.spot(start)), MARGIN)) return;
    const within = (row) => row.node >= start && row.node < stop;
    const count = stop - start - pinned.filter(within).length;
    if (!count) return;
    let [first, last] = [start, stop - 1];
    while (taken.has(first)) first++;
    while (taken.has(last)) last--;
    rest.push({...markerOf(scene, first, count, unpinned.filter(within)), start, stop, first, last});
  });
  for (const marker of rest.sort((a, b) => b.count - a.count)) place(marker, Infinity);
  return markers;
}

/** On a small map, pins that make way for each other would hide how close together the homes are. */
function dots(scene, camera, ground) {
  return scene.featured.map((row) => {
    const isSelected = row.id === scene.selected?.id;
    const pin = rankedPin(row, isSelected);
    if (isSelected) return {...pin, offset: [0, -lift(pin)]};
    const radius = row.rank <= TOP ? 6.5 : 4.5;
    ground.take(...camera.project(row), radius);
    return {...pin, kind: "dot", text: "", radius, offset: [0, 0]};
  });
}

function markerOf(scene, node, count, rows) {
  const rank = scene.ranks[node];
  if (count === 1 && rows.length) return rankedPin(rows[0], false);
  if (count === 1) return {key: `pin ${node}`, kind: "plain", ...scene.spot(node), count, radius: 8, rank};
  const text = figure(count);
  const radius = Math.max(10.5 + 1.6 * Math.log10(count), 2.9 * text.length + 4.5);
  return {key: `cluster ${node}`, kind: "cluster", ...scene.spot(node), count, text, radius, rows};
}

// Which markers a view shows, and where, so that each stays on its homes and each home counts exactly once.
//
// Clusters arrive already apart, and are placed first. The page's homes are then pinned in order of rank. A pin
// always points at its spot: where it is crowded it turns about that spot, and then backs away along a short
// line. One that finds no room stays in its cluster.

import {figure} from "./dom.js";
import {Ground, isClear, touches} from "./ground.js";

export const MARGIN = 140; // pixels laid out beyond each edge, so that a pan has markers ready
const LONGEST_LEADER = 28; // pixels; enough to get out from under the middle of the largest cluster
const LEADER_STEP = 4;
const TOP = 10; // the ranks that get a larger dot

// The ways a pin may stand, best first. Each has the length of its `leader` line with some `steps` along it, and
// its `turn` clockwise from upright in radians, which is also the direction `across` and `down` the screen.
const STANCES = [];
for (let leader = 0; leader <= LONGEST_LEADER; leader += LEADER_STEP) {
  const steps = Array.from({length: leader / LEADER_STEP + 1}, (_, step) => step * LEADER_STEP);
  for (let notch = 0; notch < 24; notch++) {
    const turn = (Math.ceil(notch / 2) * (notch % 2 ? 1 : -1) * Math.PI) / 12;
    STANCES.push({leader, steps, turn, across: Math.sin(turn), down: -Math.cos(turn)});
  }
}

export function rankedPin(row, isSelected) {
  const text = row.rank ? figure(row.position ?? row.rank) : "–";
  const radius = Math.max(10.5, 2.9 * text.length + 3.5) + (isSelected ? 4 : 0);
  return {key: `home ${row.id}`, kind: "ranked", x: row.x, y: row.y, count: row.rank ? 1 : 0, text, radius, row};
}

/** The distance from the middle of a pin's head to its point. */
const liftOf = ({radius}) => Math.SQRT2 * radius;

/** A pin in a stance, with the `offset` in pixels from its spot to the middle of its head. */
export function standing(pin, {leader, turn, across, down} = STANCES[0]) {
  const distance = liftOf(pin) + leader;
  return {...pin, leader, turn, offset: [across * distance, down * distance]};
}

/** The markers, each with its spot (`x`, `y`), `radius` and `offset`, and the ground that they take. */
export function layOut(scene, camera) {
  if (scene.dotColour) return dots(scene, camera);
  const isSelected = (row) => row.id === scene.selected?.id;
  const runs = runsInView(scene, camera);
  let pinned = scene.featured.filter((row) => camera.covers(camera.project(row), MARGIN));
  // A home that goes back into its cluster can make one where there was none, so the rest are pinned again.
  for (;;) {
    const placement = new Placement(camera, pinned);
    const rest = runs.flatMap((run) => markerOf(scene, run, pinned) ?? []).sort((a, b) => b.count - a.count);
    for (const marker of rest) {
      if (marker.kind === "cluster") placement.addCluster(marker);
      else placement.addPin(marker, {isNeeded: true});
    }
    const placed = pinned.filter((row) => {
      return placement.addPin(rankedPin(row, isSelected(row)), {isNeeded: isSelected(row)});
    });
    if (placed.length === pinned.length) return placement;
    pinned = placed;
  }
}

/** One attempt to place every marker. */
class Placement {
  markers = [];
  ground = new Ground();
  #spots = new Ground();

  constructor(camera, rows) {
    this.camera = camera;
    for (const row of rows) this.#spots.take(...camera.project(row), 1);
  }

  /** Clusters touch only in a market whose cluster radius is small. Even then, each covers its spot. */
  addCluster(cluster) {
    const {ground} = this;
    const [left, top] = this.camera.project(cluster);
    const isFree = (x, y) => ground.isFree(x, y, cluster.radius);
    const offset = Ground.nearest([left, top], cluster.radius, isFree) ?? [0, 0];
    ground.take(left + offset[0], top + offset[1], cluster.radius);
    this.markers.push({...cluster, offset});
  }

  /** Whether the pin was added. One that `isNeeded` stands upright over others if it finds no room. */
  addPin(pin, {isNeeded}) {
    const [left, top] = this.camera.project(pin);
    const [radius, lift] = [pin.radius, liftOf(pin)];
    const taken = this.ground.near(left, top, lift + LONGEST_LEADER + radius);
    const obstacles = taken.filter((disc) => !touches(disc, left, top, 0)); // a line may pass under the others
    const spots = this.#spots.near(left, top, lift + LEADER_STEP + radius);

    const clears = (discs, {across, down}, distance, room) =>
      isClear(discs, left + across * distance, top + down * distance, room);
    const fits = (stance) =>
      clears(taken, stance, lift + stance.leader, radius) &&
      stance.steps.every((distance) => clears(obstacles, stance, distance, 0));
    const sparesOthers = (stance) =>
      stance.leader <= LEADER_STEP && clears(spots, stance, lift + stance.leader, radius);
    const stance =
      STANCES.find((one) => sparesOthers(one) && fits(one)) ?? STANCES.find(fits) ?? (isNeeded && STANCES[0]);
    if (!stance) return false;

    const {across, down} = stance;
    const take = (distance, room) => this.ground.take(left + across * distance, top + down * distance, room);
    take(lift + stance.leader, radius);
    for (const distance of stance.steps) take(distance, 0);
    this.markers.push(standing(pin, stance));
    return true;
  }
}

/** On a small map, pins that make way for each other would hide how close together the homes are. */
function dots(scene, camera) {
  const ground = new Ground();
  const markers = scene.featured.map((row) => {
    const isSelected = row.id === scene.selected?.id;
    const pin = rankedPin(row, isSelected);
    if (isSelected) return standing(pin);
    const radius = row.rank <= TOP ? 6.5 : 4.5;
    ground.take(...camera.project(row), radius);
    return {...pin, kind: "dot", text: "", radius, offset: [0, 0]};
  });
  return {markers, ground};
}

/** Each run of nodes that clusters.py joined at this zoom, with the `rows` of the page that are in it. */
function runsInView(scene, camera) {
  const {featured} = scene;
  const runs = [];
  scene.eachRun(Math.floor(camera.view.zoom), (start, stop) => {
    if (!camera.covers(camera.project(scene.spot(start)), MARGIN)) return;
    runs.push({start, stop, rows: featured.filter((row) => row.node >= start && row.node < stop)});
  });
  return runs;
}

/** The marker for the homes of a run that have no pin of their own, if there are any. */
function markerOf(scene, {start, stop, rows: own}, pinned) {
  const taken = new Set(own.filter((row) => pinned.includes(row)).map((row) => row.node));
  const rows = own.filter((row) => !taken.has(row.node));
  const count = stop - start - taken.size;
  if (!count) return null;
  let [first, last] = [start, stop - 1];
  while (taken.has(first)) first++;
  while (taken.has(last)) last--;
  const spot = scene.spot(first);
  if (count === 1 && rows.length) return rankedPin(rows[0], false);
  if (count === 1) return {key: `pin ${first}`, kind: "plain", ...spot, count, radius: 8, rank: scene.ranks[first]};
  const text = figure(count);
  const radius = Math.max(10.5 + 1.6 * Math.log10(count), 2.9 * text.length + 4.5);
  return {key: `cluster ${first}`, kind: "cluster", ...spot, count, text, radius, rows, first, last};
}

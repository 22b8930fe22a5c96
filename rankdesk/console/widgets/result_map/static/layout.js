// Marker layout: which markers a view shows, and where. Each stays on its homes, and each home counts exactly once.
//
// Clusters arrive already apart, and are placed first. The page's homes are then pinned greedily, in order of rank. A
// pin always points at its spot: where it is crowded it rotates about that spot, and then backs away along a short
// leader line. A pin that finds no room stays in its cluster.

import {formatCount} from "./dom.js";
import {CollisionGrid, isClear, touches} from "./collision_grid.js";

export const MARGIN = 140; // pixels laid out beyond each edge, so that a pan has markers ready
const MAX_LEADER = 28; // pixels; enough to get out from under the middle of the largest cluster
const LEADER_STEP = 4;
const TOP_RANKS = 10; // the ranks that get a larger dot

// The poses a pin may take, best first. Each has the length of its `leader` line, the `steps` along it to test for
// collisions, and its `turn` clockwise from upright in radians, whose unit vector on the screen is (`dx`, `dy`).
const POSES = [];
for (let leader = 0; leader <= MAX_LEADER; leader += LEADER_STEP) {
  const steps = Array.from({length: leader / LEADER_STEP + 1}, (_, step) => step * LEADER_STEP);
  for (let notch = 0; notch < 24; notch++) {
    const turn = (Math.ceil(notch / 2) * (notch % 2 ? 1 : -1) * Math.PI) / 12;
    POSES.push({leader, steps, turn, dx: Math.sin(turn), dy: -Math.cos(turn)});
  }
}

/** Return the marker of a home that shows its rank. */
export function rankedPin(row, isSelected) {
  const text = row.rank ? formatCount(row.position ?? row.rank) : "–";
  const radius = Math.max(10.5, 2.9 * text.length + 3.5) + (isSelected ? 4 : 0);
  return {key: `home ${row.id}`, kind: "ranked", x: row.x, y: row.y, count: row.rank ? 1 : 0, text, radius, row};
}

/** Return the distance from the centre of a pin's head to its tip. */
const liftOf = ({radius}) => Math.SQRT2 * radius;

/** Return a pin in a pose, with the `offset` in pixels from its spot to the centre of its head. */
export function posedPin(pin, {leader, turn, dx, dy} = POSES[0]) {
  const distance = liftOf(pin) + leader;
  return {...pin, leader, turn, offset: [dx * distance, dy * distance]};
}

/** Return the `markers`, each with its spot (`x`, `y`), `radius` and `offset`, and the `grid` that they occupy. */
export function layOut(scene, camera) {
  if (scene.dotColour) return layOutDots(scene, camera);
  const isSelected = (row) => row.id === scene.selected?.id;
  const runs = runsInView(scene, camera);
  let pinned = scene.pinRows.filter((row) => camera.covers(camera.project(row), MARGIN));
  // A home that goes back into its cluster can make one where there was none, so the rest are pinned again.
  for (;;) {
    const placement = new Placement(camera, pinned);
    const unpinned = runs.flatMap((run) => markerOf(scene, run, pinned) ?? []).sort((a, b) => b.count - a.count);
    for (const marker of unpinned) {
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
  grid = new CollisionGrid();
  #spots = new CollisionGrid();

  constructor(camera, rows) {
    this.camera = camera;
    for (const row of rows) this.#spots.occupy(...camera.project(row), 1);
  }

  /** Add a cluster, nudged off others but still over its spot. They touch only if the cluster radius is small. */
  addCluster(cluster) {
    const {grid} = this;
    const [left, top] = this.camera.project(cluster);
    const isFree = (x, y) => grid.isFree(x, y, cluster.radius);
    const offset = CollisionGrid.nearest([left, top], cluster.radius, isFree) ?? [0, 0];
    grid.occupy(left + offset[0], top + offset[1], cluster.radius);
    this.markers.push({...cluster, offset});
  }

  /**
   * Add a pin in its best free pose, and return whether it was added. One that `isNeeded` always is: upright and
   * over others if it finds no room.
   */
  addPin(pin, {isNeeded}) {
    const [left, top] = this.camera.project(pin);
    const [radius, lift] = [pin.radius, liftOf(pin)];
    const taken = this.grid.near(left, top, lift + MAX_LEADER + radius);
    const obstacles = taken.filter((disc) => !touches(disc, left, top, 0)); // a line may pass under the others
    const spots = this.#spots.near(left, top, lift + LEADER_STEP + radius);

    const clears = (discs, {dx, dy}, distance, clearance) =>
      isClear(discs, left + dx * distance, top + dy * distance, clearance);
    const fits = (pose) =>
      clears(taken, pose, lift + pose.leader, radius) &&
      pose.steps.every((distance) => clears(obstacles, pose, distance, 0));
    const avoidsOtherSpots = (pose) =>
      pose.leader <= LEADER_STEP && clears(spots, pose, lift + pose.leader, radius);
    const pose =
      POSES.find((candidate) => avoidsOtherSpots(candidate) && fits(candidate)) ??
      POSES.find(fits) ??
      (isNeeded && POSES[0]);
    if (!pose) return false;

    const {dx, dy} = pose;
    const occupy = (distance, clearance) => this.grid.occupy(left + dx * distance, top + dy * distance, clearance);
    occupy(lift + pose.leader, radius);
    for (const distance of pose.steps) occupy(distance, 0);
    this.markers.push(posedPin(pin, pose));
    return true;
  }
}

/** Lay out the page as dots. On a small map, pins that avoid each other would hide how close the homes are. */
function layOutDots(scene, camera) {
  const grid = new CollisionGrid();
  const markers = scene.pinRows.map((row) => {
    const isSelected = row.id === scene.selected?.id;
    const pin = rankedPin(row, isSelected);
    if (isSelected) return posedPin(pin);
    const radius = row.rank <= TOP_RANKS ? 6.5 : 4.5;
    grid.occupy(...camera.project(row), radius);
    return {...pin, kind: "dot", text: "", radius, offset: [0, 0]};
  });
  return {markers, grid};
}

/** Return the runs of nodes in view that clusters.py joined at this zoom, each with the page's `rows` in it. */
function runsInView(scene, camera) {
  const {pinRows} = scene;
  const runs = [];
  scene.eachRun(Math.floor(camera.view.zoom), (start, stop) => {
    if (!camera.covers(camera.project(scene.pointOf(start)), MARGIN)) return;
    runs.push({start, stop, rows: pinRows.filter((row) => row.node >= start && row.node < stop)});
  });
  return runs;
}

/** Return the marker for the homes of a run that have no pin of their own, or null if there are none. */
function markerOf(scene, {start, stop, rows: pageRows}, pinned) {
  const taken = new Set(pageRows.filter((row) => pinned.includes(row)).map((row) => row.node));
  const rows = pageRows.filter((row) => !taken.has(row.node));
  const count = stop - start - taken.size;
  if (!count) return null;
  let [first, last] = [start, stop - 1];
  while (taken.has(first)) first++;
  while (taken.has(last)) last--;
  const spot = scene.pointOf(first);
  if (count === 1 && rows.length) return rankedPin(rows[0], false);
  if (count === 1) return {key: `pin ${first}`, kind: "plain", ...spot, count, radius: 8, rank: scene.ranks[first]};
  const text = formatCount(count);
  const radius = Math.max(10.5 + 1.6 * Math.log10(count), 2.9 * text.length + 4.5);
  return {key: `cluster ${first}`, kind: "cluster", ...spot, count, text, radius, rows, first, last};
}

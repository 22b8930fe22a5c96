// Collision detection for markers and labels. Each occupies some discs, in screen pixels.

const GAP = 1.5;
const CELL = 64;

// Offsets in rings of growing radius, nearest first.
const OFFSETS = [[0, 0, 0]];
for (let radius = 4; radius <= 90; radius += radius < 40 ? 4 : 6) {
  const steps = Math.ceil(radius * 1.1) + 4;
  for (let step = 0; step < steps; step++) {
    const angle = (2 * Math.PI * step) / steps;
    OFFSETS.push([radius * Math.sin(angle), -radius * Math.cos(angle), radius]);
  }
}

/** A spatial hash of the discs occupied so far. */
export class CollisionGrid {
  #cells = new Map();

  occupy(left, top, radius) {
    const disc = {left, top, radius};
    this.#someCell(left, top, radius, (key) => {
      if (!this.#cells.has(key)) this.#cells.set(key, []);
      this.#cells.get(key).push(disc);
    });
  }

  isFree(left, top, radius) {
    return !this.#someCell(left, top, radius + GAP, (key) => !isClear(this.#cells.get(key) ?? [], left, top, radius));
  }

  /** Return the discs within `reach` of a position. Many tests near one position are quicker against these. */
  near(left, top, reach) {
    const discs = new Set();
    this.#someCell(left, top, reach + GAP, (key) => {
      for (const disc of this.#cells.get(key) ?? []) if (touches(disc, left, top, reach)) discs.add(disc);
    });
    return [...discs];
  }

  /** Return the offset from a position to the nearest one within `reach` that `fits`, or null. */
  static nearest([left, top], reach, fits) {
    for (const [dx, dy, distance] of OFFSETS) {
      if (distance > reach) break;
      if (fits(left + dx, top + dy)) return [dx, dy];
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

export function touches(disc, left, top, radius) {
  const dx = disc.left - left;
  const dy = disc.top - top;
  const minDistance = disc.radius + radius + GAP;
  return dx * dx + dy * dy < minDistance * minDistance;
}

export const isClear = (discs, left, top, radius) => !discs.some((disc) => touches(disc, left, top, radius));

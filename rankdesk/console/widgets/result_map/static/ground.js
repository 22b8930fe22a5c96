// The room on the screen that markers and names have taken.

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

/** The discs taken so far, in a grid. */
export class Ground {
  #cells = new Map();

  take(left, top, radius) {
    const disc = {left, top, radius};
    this.#someCell(left, top, radius, (key) => {
      if (!this.#cells.has(key)) this.#cells.set(key, []);
      this.#cells.get(key).push(disc);
    });
  }

  isFree(left, top, radius) {
    return !this.#someCell(left, top, radius + GAP, (key) => !isClear(this.#cells.get(key) ?? [], left, top, radius));
  }

  /** The discs that come within `reach` of a position. Many tests in one place are quicker against these. */
  near(left, top, reach) {
    const discs = new Set();
    this.#someCell(left, top, reach + GAP, (key) => {
      for (const disc of this.#cells.get(key) ?? []) if (touches(disc, left, top, reach)) discs.add(disc);
    });
    return [...discs];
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

export function touches(disc, left, top, radius) {
  const across = disc.left - left;
  const down = disc.top - top;
  const apart = disc.radius + radius + GAP;
  return across * across + down * down < apart * apart;
}

export const isClear = (discs, left, top, radius) => !discs.some((disc) => touches(disc, left, top, radius));

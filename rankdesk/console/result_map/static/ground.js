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
    this.#someCell(left, top, radius, (key) => {
      if (!this.#cells.has(key)) this.#cells.set(key, []);
      this.#cells.get(key).push([left, top, radius]);
    });
  }

  /** Whether a disc touches none of those taken, other than any that `isIgnored`. */
  isFree(left, top, radius, isIgnored = () => false) {
    const blocks = (disc) => touches(disc, [left, top], radius) && !isIgnored(disc);
    return !this.#someCell(left, top, radius + GAP, (key) => this.#cells.get(key)?.some(blocks));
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

export const touches = ([x, y, own], [left, top], radius = 0) =>
  (x - left) ** 2 + (y - top) ** 2 < (own + radius + GAP) ** 2;

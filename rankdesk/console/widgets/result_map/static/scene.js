// The message that scene.py packs, and the questions asked of its clusters.

import {inkOn} from "./theme.js";

export class Scene {
  #rows = new Map();

  constructor(bytes) {
    const {buffer} = new Uint8Array(bytes); // a copy, so that it starts aligned
    const length = new DataView(buffer).getUint32(0, true);
    Object.assign(this, JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length))));
    const start = (column) => 4 + length + 4 * column * this.total;
    [this.x, this.y, this.ranks] = [0, 1, 2].map((column) => new Uint32Array(buffer, start(column), this.total));
    this.firstZooms = new Uint8Array(buffer, start(3), this.total);

    const nodes = new Uint32Array(this.total + 1);
    this.ranks.forEach((rank, node) => (nodes[rank] = node));
    for (const ring of this.rings) ring.ink = inkOn(ring.colour);
    for (const row of this.featured) {
      if (!row.rank) continue;
      row.node = nodes[row.rank];
      Object.assign(row, this.spot(row.node));
      this.#rows.set(row.rank, row);
    }
  }

  /** The homes that get pins of their own: the selected one, then the page's in order. */
  get featured() {
    const onPage = this.rows.find((row) => row.id === this.selected?.id);
    const first = onPage ?? this.selected;
    return first ? [first, ...this.rows.filter((row) => row !== first)] : this.rows;
  }

  spot(node) {
    return {x: this.x[node], y: this.y[node]};
  }

  /** Calls `visit(start, stop)` with the run of nodes behind each marker at a whole zoom. */
  eachRun(zoom, visit) {
    let start = 0;
    for (let node = 1; node <= this.total; node++) {
      if (node < this.total && this.firstZooms[node] > zoom) continue;
      visit(start, node);
      start = node;
    }
  }

  /** The first zoom at which two nodes, or any between them, part. Past `maxZoom` if they never do. */
  splitZoom(first, last) {
    return this.firstZooms.subarray(first + 1, last + 1).reduce((a, b) => Math.min(a, b), Infinity);
  }

  /** The rows at some ranks, asking the server for those off the page. Null if it no longer has them. */
  async rowsAt(ranks) {
    const missing = ranks.filter((rank) => !this.#rows.has(rank));
    if (missing.length) {
      const rows = await this.ask(`rows?ranks=${missing}`);
      if (!rows) return null;
      for (const row of rows) this.#rows.set(row.rank, row);
    }
    return ranks.map((rank) => this.#rows.get(rank));
  }

  async ask(path) {
    const response = await fetch(`${this.address}/${path}`).catch(() => null);
    return response?.ok ? response.json() : null;
  }
}

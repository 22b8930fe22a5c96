// Decodes the message that scene.py encodes, and answers queries about its clusters. A node is one result. Nodes are
// ordered so that, at any zoom, each cluster is a contiguous run of them.

import {textColourOn} from "./theme.js";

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
    for (const ring of this.rings) ring.textColour = textColourOn(ring.colour);
    for (const row of this.pinRows) {
      if (!row.rank) continue;
      row.node = nodes[row.rank];
      Object.assign(row, this.pointOf(row.node));
      this.#rows.set(row.rank, row);
    }
  }

  /** The homes that get pins of their own: the selected one, then the page's in order. */
  get pinRows() {
    const onPage = this.rows.find((row) => row.id === this.selected?.id);
    const first = onPage ?? this.selected;
    return first ? [first, ...this.rows.filter((row) => row !== first)] : this.rows;
  }

  pointOf(node) {
    return {x: this.x[node], y: this.y[node]};
  }

  /** Call `visit(start, stop)` with the run of nodes behind each marker at an integer zoom. */
  eachRun(zoom, visit) {
    let start = 0;
    for (let node = 1; node <= this.total; node++) {
      if (node < this.total && this.firstZooms[node] > zoom) continue;
      visit(start, node);
      start = node;
    }
  }

  /**
   * Return the first zoom at which the nodes from `first` to `last` split, or more than `maxZoom` if they never do.
   */
  splitZoom(first, last) {
    return this.firstZooms.subarray(first + 1, last + 1).reduce((a, b) => Math.min(a, b), Infinity);
  }

  /** Return the rows at some ranks, fetching those off the page. Null if the server no longer has them. */
  async rowsAt(ranks) {
    const missing = ranks.filter((rank) => !this.#rows.has(rank));
    if (missing.length) {
      const rows = await this.fetchJson(`rows?ranks=${missing}`);
      if (!rows) return null;
      for (const row of rows) this.#rows.set(row.rank, row);
    }
    return ranks.map((rank) => this.#rows.get(rank));
  }

  async fetchJson(path) {
    const response = await fetch(`${this.address}/${path}`).catch(() => null);
    return response?.ok ? response.json() : null;
  }
}

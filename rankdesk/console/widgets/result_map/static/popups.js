// A marker's popups: the tooltip while it is hovered, and the list of the homes that share one spot.

import {clamp, element, formatCount} from "./dom.js";
import {updateRows, useRovingTabindex, renderRow} from "./row.js";

const GAP = 8;
const BATCH = 100; // rows per request; at most MAX_ROWS in routes.py

/** Position a box above a marker if there is room, else below it, else to its side; always inside the map. */
function positionBeside(box, marker, camera) {
  const [left, top] = camera.project(marker).map((value, axis) => value + marker.offset[axis]);
  const {offsetWidth: width, offsetHeight: height} = box;
  const gap = marker.radius + GAP;
  const side = left > camera.width / 2 ? left - gap - width : left + gap;
  const [x, y] =
    top - gap - height >= GAP ? [left - width / 2, top - gap - height]
    : top + gap + height <= camera.height - GAP ? [left - width / 2, top + gap]
    : [side, top - height / 2];
  box.style.left = `${Math.round(clamp(x, GAP, camera.width - width - GAP))}px`;
  box.style.top = `${Math.round(clamp(y, GAP, camera.height - height - GAP))}px`;
}

export class Tooltip {
  #marker = null;

  constructor(box, camera) {
    Object.assign(this, {box, camera});
  }

  async show(marker, scene) {
    this.#marker = marker;
    const content = marker.kind === "cluster" ? clusterSummary(marker, scene) : await homeCard(marker, scene);
    if (this.#marker !== marker || !content) return;
    this.box.replaceChildren(content);
    this.box.hidden = false;
    positionBeside(this.box, marker, this.camera);
  }

  hide() {
    this.#marker = null;
    this.box.hidden = true;
  }
}

async function homeCard(marker, scene) {
  const row = marker.row ?? (await scene.rowsAt([marker.rank]))?.[0];
  return row && Object.assign(renderRow(row, scene), {tabIndex: -1});
}

function clusterSummary({text, rows, first, last}, scene) {
  const ranks = rows.map((row) => formatCount(row.position ?? row.rank));
  const named = ranks.slice(0, 6).join(", ") + (ranks.length > 6 ? ` and ${ranks.length - 6} more` : "");
  return element(
    "p",
    "",
    element("strong", "", `${text} homes`),
    ranks.length > 0 && element("span", "", `From this page: ${ranks.length > 1 ? "ranks" : "rank"} ${named}`),
    element("span", "", scene.splitZoom(first, last) > scene.maxZoom ? "Click to list them" : "Click to zoom in"),
  );
}

export class SpotList {
  #marker = null;
  #ranks = [];
  #length = 0;

  constructor(box, camera, {select, onClose}) {
    Object.assign(this, {box, camera, rows: box.querySelector(".rows"), more: box.querySelector(".more")});
    const leave = () => {
      this.close();
      onClose();
    };
    box.querySelector(".close").addEventListener("click", leave);
    box.addEventListener("keydown", ({key}) => key === "Escape" && leave());
    this.more.addEventListener("click", () => this.#showRows(this.#length + BATCH));
    this.rows.addEventListener("click", ({target}) => {
      const row = target.closest(".row");
      if (row) select(row.dataset.home);
    });
    useRovingTabindex(this.rows);
  }

  /** List every home on a marker's spot, with those that have pins of their own beside it. */
  async open(marker, scene) {
    let [start, stop] = [marker.first, marker.last + 1];
    while (scene.firstZooms[start] > scene.maxZoom) start--;
    while (scene.firstZooms[stop] > scene.maxZoom) stop++;
    this.scene = scene;
    this.#marker = marker;
    this.#ranks = [...scene.ranks.slice(start, stop).sort()];
    this.box.querySelector("strong").textContent = `${formatCount(stop - start)} homes on this spot`;
    await this.#showRows(BATCH);
    this.rows.scrollTop = 0;
    this.rows.querySelector(".row")?.focus({preventScroll: true});
  }

  /** Stay open through a rerun that leaves the order as it was. */
  show(scene) {
    if (!this.#marker) return;
    if (scene.order !== this.scene.order) return this.close();
    this.scene = scene;
    this.#showRows(this.#length);
  }

  move() {
    if (!this.box.hidden) positionBeside(this.box, this.#marker, this.camera);
  }

  close() {
    this.#marker = null;
    this.box.hidden = true;
  }

  async #showRows(length) {
    const [marker, scene, ranks, rows] = [this.#marker, this.scene, this.#ranks.slice(0, length), []];
    this.#length = length;
    for (let start = 0; start < ranks.length; start += BATCH) {
      rows.push(...((await scene.rowsAt(ranks.slice(start, start + BATCH))) ?? []));
    }
    if (marker !== this.#marker || scene !== this.scene) return;
    updateRows(this.rows, rows, scene);
    this.more.hidden = rows.length === this.#ranks.length;
    this.box.hidden = false;
    this.move();
  }
}

// The map: its view, and what the pointer does on it.

import {Backdrop} from "./backdrop.js";
import {Camera, eastOf, pixelsPerUnit, viewOf} from "./camera.js";
import {clamp} from "./dom.js";
import {showAttribution, showLegend, showScale, showUnpinned} from "./footer.js";
import {Labels} from "./labels.js";
import {MARGIN, layOut} from "./layout.js";
import {Markers} from "./markers.js";
import {SpotList, Tip} from "./popups.js";

const PADDING = 40;
const CLOSEST_FIT = 16;
const SETTLE_MS = 90;
const CLICK_SLOP = 5;

// By component key, so that the view outlives a component that Streamlit rebuilds.
const remembered = new Map();

export class ResultMap {
  #areas = [];
  #areasEdition = null;
  #place = null;
  #selection = null;
  #laidOutAt = null;
  #searchedAt = null;
  #settling;

  constructor(root, actions) {
    Object.assign(this, {root, actions});
    const part = (name) => root.querySelector(`.${name}`);
    this.part = part;
    this.camera = new Camera(() => this.#follow());
    this.markers = new Markers(root, this.camera);
    this.labels = new Labels(part("labels"), this.camera);
    this.tip = new Tip(part("tip"), this.camera);
    this.spot = new SpotList(part("spot"), this.camera, {
      select: actions.select,
      onClose: () => part("ground").focus({preventScroll: true}),
    });
    this.backdrop = new Backdrop(root, this.camera, {
      onGesture: (state) => this.#moveByHand(viewOf(state), state.transitionDuration > 1),
      onTiles: () => showAttribution(part("attribution"), this.scene.tiles.attribution),
    });
    this.resizes = new ResizeObserver(() => this.#measure() && this.#aim({hasResized: true}));
    this.resizes.observe(root);
    this.#listen();
  }

  show(scene, theme) {
    this.scene = scene;
    this.camera.maxZoom = scene.maxZoom;
    this.tip.hide();
    this.spot.show(scene);
    showLegend(this.part("legend"), scene.rings);
    this.#aim({hasResized: this.#measure()});
    this.backdrop.show(scene, theme);
    this.#fetchAreas();
  }

  highlight(id) {
    this.markers.highlight(id);
  }

  dispose() {
    this.resizes.disconnect();
    this.backdrop.dispose();
  }

  #listen() {
    const {part, camera} = this;
    const zoomBy = (step) => this.#moveByHand({...camera.goal, zoom: camera.goal.zoom + step}, true);
    part("zoom-in").addEventListener("click", () => zoomBy(1));
    part("zoom-out").addEventListener("click", () => zoomBy(-1));
    part("fit").addEventListener("click", () => {
      this.#moveByHand(this.#fitted(), true);
      part("search-area").hidden = true;
    });
    part("search-area").addEventListener("click", () => {
      this.#searchedAt = camera.goal;
      part("search-area").hidden = true;
      this.actions.searchArea(camera.bounds);
    });

    let pressed = null;
    const ground = part("ground");
    ground.addEventListener("pointerdown", (event) => (pressed = event));
    ground.addEventListener("click", (event) => {
      const dragged = Math.hypot(event.clientX - pressed?.clientX, event.clientY - pressed?.clientY) > CLICK_SLOP;
      if (!(event.detail && dragged)) this.#open(this.markers.at(event));
    });
    ground.addEventListener("pointerover", (event) => this.#hover(event.buttons ? null : this.markers.at(event)));
    ground.addEventListener("pointerleave", () => this.#hover(null));
  }

  #hover(marker) {
    this.tip.hide();
    if (marker) this.tip.show(marker, this.scene);
    this.markers.trace(marker);
    this.actions.hover((marker?.row ? [marker.row] : (marker?.rows ?? [])).map((row) => row.id));
  }

  async #open(marker) {
    const {scene, camera} = this;
    this.tip.hide();
    this.spot.close();
    if (!marker) return;
    if (marker.kind !== "cluster") {
      const row = marker.row ?? (await scene.rowsAt([marker.rank]))?.[0];
      if (row) this.actions.select(row.id);
      return;
    }
    const split = scene.splitZoom(marker.first, marker.last);
    if (split > scene.maxZoom) return this.spot.open(marker, scene);
    let frame = [marker.x, marker.y, marker.x, marker.y];
    for (let node = marker.first; node <= marker.last; node++) frame = widened(frame, scene.spot(node));
    const view = camera.fitting(frame, 1.5 * PADDING, CLOSEST_FIT + 1);
    this.#moveByHand({...view, zoom: Math.max(view.zoom, split)}, true);
  }

  #moveByHand(view, glides) {
    this.spot.close();
    this.part("search-area").hidden = !this.scene.canSearchArea;
    if (glides) this.camera.glideTo(view);
    else this.camera.jumpTo(view);
  }

  /** Whether the size has changed. A map in a closed tab has none, and keeps its last. */
  #measure() {
    const {clientWidth: width, clientHeight: height} = this.root;
    if (!width || !height || (width === this.camera.width && height === this.camera.height)) return false;
    Object.assign(this.camera, {width, height});
    return true;
  }

  /** Fit a new place; otherwise stay put, moving only as far as it takes to keep the selected home in sight. */
  #aim({hasResized}) {
    const {scene, camera} = this;
    if (!scene || !camera.width) return;
    const before = this.#place === null ? remembered.get(scene.key) : {place: this.#place, view: camera.goal};
    const isNewPlace = before?.place !== scene.place;
    const isOwnBox = scene.isBox && this.#searchedAt !== null;
    const isNewSelection = scene.selected?.id !== this.#selection;
    const isFirst = this.#place === null;
    this.#place = scene.place;
    this.#selection = scene.selected?.id;
    if (isNewPlace) {
      this.#searchedAt = null;
      this.part("search-area").hidden = true;
      if (!isOwnBox) camera.jumpTo(this.#fitted());
    } else {
      if (isFirst) camera.jumpTo(before.view);
      if (scene.selected && (isNewSelection || hasResized)) this.#keepInSight(scene.selected);
    }
    this.#follow();
    this.#settle();
  }

  #fitted() {
    const {frame, selected, isBox, dotColour} = this.scene;
    const [padding, closest] = isBox ? [0, Infinity] : [dotColour ? PADDING / 3 : PADDING, CLOSEST_FIT];
    return this.camera.fitting(selected ? widened(frame, selected) : frame, padding, closest);
  }

  #keepInSight(spot) {
    const {goal, width, height} = this.camera;
    const [left, top] = this.camera.project(spot, goal);
    if (this.camera.covers([left, top], -PADDING * 0.8)) return;
    const beyond = (at, length) => (at - clamp(at, length / 4, (length * 3) / 4)) / pixelsPerUnit(goal.zoom);
    this.camera.glideTo({x: goal.x + beyond(left, width), y: goal.y + beyond(top, height), zoom: goal.zoom});
  }

  async #fetchAreas() {
    const {scene} = this;
    if (this.#areasEdition === scene.areas) return;
    this.#areasEdition = scene.areas;
    const areas = await scene.ask("areas");
    if (this.#areasEdition !== scene.areas) return;
    if (!areas) return void (this.#areasEdition = null);
    if (JSON.stringify(areas) === JSON.stringify(this.#areas)) return;
    this.#areas = areas;
    this.backdrop.showAreas(areas);
    if (this.#laidOutAt) this.#layOut();
  }

  /** While the map moves, markers ride along; they are laid out again when it rests or has gone far. */
  #follow() {
    const {camera, scene, root} = this;
    const [view, last] = [camera.view, this.#laidOutAt];
    this.backdrop.follow();
    this.tip.hide();
    const isFar =
      last &&
      (Math.floor(last.zoom) !== Math.floor(view.zoom) ||
        Math.hypot(eastOf(last.x, view.x), last.y - view.y) * pixelsPerUnit(view.zoom) > MARGIN);
    if (isFar) this.#layOut();
    this.markers.move();
    this.labels.move();
    this.spot.move();
    this.part("centre").style.translate = camera.project(scene.centre).map((at) => `${at}px`).join(" ");
    showScale(this.part("scale"), view, scene);
    root.dataset.moving = true;
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#settle(), SETTLE_MS);
  }

  #settle() {
    const {camera, root} = this;
    this.#layOut();
    if (camera.view !== camera.goal) return;
    clearTimeout(this.#settling);
    remembered.set(this.scene.key, {place: this.#place, view: camera.view});
    Object.assign(root.dataset, {moving: false, zoom: camera.view.zoom, bounds: camera.bounds});
  }

  #layOut() {
    const {markers, ground} = layOut(this.scene, this.camera);
    this.#laidOutAt = this.camera.view;
    this.markers.show(markers, this.scene);
    showUnpinned(this.part("unpinned"), markers);
    this.labels.show(this.scene, this.#areas, ground);
  }
}

function widened([west, north, east, south], spot) {
  const middle = (west + east) / 2;
  const x = middle + eastOf(spot.x, middle);
  return [Math.min(west, x), Math.min(north, spot.y), Math.max(east, x), Math.max(south, spot.y)];
}

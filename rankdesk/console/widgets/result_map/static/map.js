// The map: it ties the camera, backdrop, markers, labels and popups together, and handles the pointer.

import {Backdrop} from "./backdrop.js";
import {Camera, eastOf, pixelsPerUnit, viewOf} from "./camera.js";
import {clamp} from "./dom.js";
import {showAttribution, showLegend, showScale, showUnpinned} from "./footer.js";
import {Labels} from "./labels.js";
import {MARGIN, layOut} from "./layout.js";
import {Markers} from "./markers.js";
import {SpotList, Tooltip} from "./popups.js";

const PADDING = 40;
const CLOSEST_FIT = 16;
const SETTLE_MS = 90;
const CLICK_SLOP = 5;

// The last view by component key, so that it outlives a component that Streamlit rebuilds.
const cachedViews = new Map();

export class ResultMap {
  #areas = [];
  #areasVersion = null;
  #place = null;
  #selection = null;
  #laidOutView = null;
  #searchedView = null;
  #settleTimer;

  constructor(root, actions) {
    Object.assign(this, {root, actions});
    const part = (name) => root.querySelector(`.${name}`);
    this.part = part;
    this.camera = new Camera(() => this.#onCameraMove());
    this.markers = new Markers(root, this.camera);
    this.labels = new Labels(part("labels"), this.camera);
    this.tooltip = new Tooltip(part("tip"), this.camera);
    this.spotList = new SpotList(part("spot"), this.camera, {
      select: actions.select,
      onClose: () => part("ground").focus({preventScroll: true}),
    });
    this.backdrop = new Backdrop(root, this.camera, {
      onGesture: (state) => this.#moveByHand(viewOf(state), state.transitionDuration > 1),
      onTiles: () => showAttribution(part("attribution"), this.scene.tiles.attribution),
    });
    this.resizeObserver = new ResizeObserver(() => this.#measure() && this.#updateView({hasResized: true}));
    this.resizeObserver.observe(root);
    this.#listen();
  }

  show(scene, theme) {
    this.scene = scene;
    this.camera.maxZoom = scene.maxZoom;
    this.tooltip.hide();
    this.spotList.show(scene);
    showLegend(this.part("legend"), scene.rings);
    this.#updateView({hasResized: this.#measure()});
    this.backdrop.show(scene, theme);
    this.#fetchAreas();
  }

  highlight(id) {
    this.markers.highlight(id);
  }

  dispose() {
    this.resizeObserver.disconnect();
    this.backdrop.dispose();
  }

  #listen() {
    const {part, camera} = this;
    const zoomBy = (step) => this.#moveByHand({...camera.target, zoom: camera.target.zoom + step}, true);
    part("zoom-in").addEventListener("click", () => zoomBy(1));
    part("zoom-out").addEventListener("click", () => zoomBy(-1));
    part("fit").addEventListener("click", () => {
      this.#moveByHand(this.#fittedView(), true);
      part("search-area").hidden = true;
    });
    part("search-area").addEventListener("click", () => {
      this.#searchedView = camera.target;
      part("search-area").hidden = true;
      this.actions.searchArea(camera.bounds);
    });

    let pressed = null;
    const surface = part("ground");
    surface.addEventListener("pointerdown", (event) => (pressed = event));
    surface.addEventListener("click", (event) => {
      const dragged = Math.hypot(event.clientX - pressed?.clientX, event.clientY - pressed?.clientY) > CLICK_SLOP;
      if (!(event.detail && dragged)) this.#activate(this.markers.at(event));
    });
    surface.addEventListener("pointerover", (event) => this.#hover(event.buttons ? null : this.markers.at(event)));
    surface.addEventListener("pointerleave", () => this.#hover(null));
  }

  #hover(marker) {
    this.tooltip.hide();
    if (marker) this.tooltip.show(marker, this.scene);
    this.markers.trace(marker);
    this.actions.hover((marker?.row ? [marker.row] : (marker?.rows ?? [])).map((row) => row.id));
  }

  /** Handle a click: select a pin's home, zoom into a cluster, or list a cluster that never splits. */
  async #activate(marker) {
    const {scene, camera} = this;
    this.tooltip.hide();
    this.spotList.close();
    if (!marker) return;
    if (marker.kind !== "cluster") {
      const row = marker.row ?? (await scene.rowsAt([marker.rank]))?.[0];
      if (row) this.actions.select(row.id);
      return;
    }
    const split = scene.splitZoom(marker.first, marker.last);
    if (split > scene.maxZoom) return this.spotList.open(marker, scene);
    let frame = [marker.x, marker.y, marker.x, marker.y];
    for (let node = marker.first; node <= marker.last; node++) frame = extendFrame(frame, scene.pointOf(node));
    const view = camera.viewFitting(frame, 1.5 * PADDING, CLOSEST_FIT + 1);
    this.#moveByHand({...view, zoom: Math.max(view.zoom, split)}, true);
  }

  #moveByHand(view, glides) {
    this.spotList.close();
    this.part("search-area").hidden = !this.scene.canSearchArea;
    if (glides) this.camera.glideTo(view);
    else this.camera.jumpTo(view);
  }

  /** Update the camera's size, and return whether it changed. A map in a hidden tab keeps its last size. */
  #measure() {
    const {clientWidth: width, clientHeight: height} = this.root;
    if (!width || !height || (width === this.camera.width && height === this.camera.height)) return false;
    Object.assign(this.camera, {width, height});
    return true;
  }

  /** Fit the view to a new search area. Otherwise move only as far as it takes to keep the selected home in sight. */
  #updateView({hasResized}) {
    const {scene, camera} = this;
    if (!scene || !camera.width) return;
    const before = this.#place === null ? cachedViews.get(scene.key) : {place: this.#place, view: camera.target};
    const isNewPlace = before?.place !== scene.place;
    const isSearchedView = scene.isBox && this.#searchedView !== null;
    const isNewSelection = scene.selected?.id !== this.#selection;
    const isFirst = this.#place === null;
    this.#place = scene.place;
    this.#selection = scene.selected?.id;
    if (isNewPlace) {
      this.#searchedView = null;
      this.part("search-area").hidden = true;
      if (!isSearchedView) camera.jumpTo(this.#fittedView());
    } else {
      if (isFirst) camera.jumpTo(before.view);
      if (scene.selected && (isNewSelection || hasResized)) this.#keepInSight(scene.selected);
    }
    this.#onCameraMove();
    this.#settle();
  }

  #fittedView() {
    const {frame, selected, isBox, dotColour} = this.scene;
    const [padding, closest] = isBox ? [0, Infinity] : [dotColour ? PADDING / 3 : PADDING, CLOSEST_FIT];
    return this.camera.viewFitting(selected ? extendFrame(frame, selected) : frame, padding, closest);
  }

  #keepInSight(spot) {
    const {target, width, height} = this.camera;
    const [left, top] = this.camera.project(spot, target);
    if (this.camera.covers([left, top], -PADDING * 0.8)) return;
    const overshoot = (pixels, length) =>
      (pixels - clamp(pixels, length / 4, (length * 3) / 4)) / pixelsPerUnit(target.zoom);
    this.camera.glideTo({
      x: target.x + overshoot(left, width),
      y: target.y + overshoot(top, height),
      zoom: target.zoom,
    });
  }

  async #fetchAreas() {
    const {scene} = this;
    if (this.#areasVersion === scene.areas) return;
    this.#areasVersion = scene.areas;
    const areas = await scene.fetchJson("areas");
    if (this.#areasVersion !== scene.areas) return;
    if (!areas) return void (this.#areasVersion = null);
    if (JSON.stringify(areas) === JSON.stringify(this.#areas)) return;
    this.#areas = areas;
    this.backdrop.showAreas(areas);
    if (this.#laidOutView) this.#layOut();
  }

  /** Move the markers with the camera. They are laid out again only when it comes to rest or has gone far. */
  #onCameraMove() {
    const {camera, scene, root} = this;
    const [view, last] = [camera.view, this.#laidOutView];
    this.backdrop.followCamera();
    this.tooltip.hide();
    const isFar =
      last &&
      (Math.floor(last.zoom) !== Math.floor(view.zoom) ||
        Math.hypot(eastOf(last.x, view.x), last.y - view.y) * pixelsPerUnit(view.zoom) > MARGIN);
    if (isFar) this.#layOut();
    this.markers.move();
    this.labels.move();
    this.spotList.move();
    this.part("centre").style.translate = camera.project(scene.centre).map((pixels) => `${pixels}px`).join(" ");
    showScale(this.part("scale"), view, scene);
    root.dataset.moving = true;
    clearTimeout(this.#settleTimer);
    this.#settleTimer = setTimeout(() => this.#settle(), SETTLE_MS);
  }

  #settle() {
    const {camera, root} = this;
    this.#layOut();
    if (camera.view !== camera.target) return;
    clearTimeout(this.#settleTimer);
    cachedViews.set(this.scene.key, {place: this.#place, view: camera.view});
    Object.assign(root.dataset, {moving: false, zoom: camera.view.zoom, bounds: camera.bounds});
  }

  #layOut() {
    const {markers, grid} = layOut(this.scene, this.camera);
    this.#laidOutView = this.camera.view;
    this.markers.show(markers, this.scene);
    showUnpinned(this.part("unpinned"), markers);
    this.labels.show(this.scene, this.#areas, grid);
  }
}

/** Return a frame that is extended to hold a spot, the short way round the globe. */
function extendFrame([west, north, east, south], spot) {
  const middle = (west + east) / 2;
  const x = middle + eastOf(spot.x, middle);
  return [Math.min(west, x), Math.min(north, spot.y), Math.max(east, x), Math.max(south, spot.y)];
}

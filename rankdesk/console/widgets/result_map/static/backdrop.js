// The deck.gl map under the markers. It runs in an iframe, because its deck.gl and Streamlit's break each other in
// one window. It takes pointer and key events from the element that lies over the iframe.

import {fetchTile, tileUnder} from "./tiles.js";

const PAGE = `<!doctype html>
<style>html, body, main { margin: 0; height: 100%; overflow: hidden }</style>
<main></main>
<script src="${new URL("deck.js", import.meta.url)}"></script>`;

export class Backdrop {
  #deck = null;
  #frameWindow = null;
  #drawnState = null; // the JSON of what is drawn: null before loading, and "" when a redraw is due
  #probedPlace = null;
  #hasTiles = false;
  #polygons = [];
  #paths = [];

  constructor(root, camera, {onGesture, onTiles}) {
    Object.assign(this, {root, camera, onGesture, onTiles});
  }

  show(scene, theme) {
    Object.assign(this, {scene, theme});
    if (this.#drawnState === null) this.#load();
    this.#draw();
  }

  showAreas(areas) {
    this.#polygons = areas.flatMap((area) => area.polygons.map((polygon) => ({polygon})));
    this.#paths = this.#polygons.flatMap(({polygon}) => polygon.map((path) => ({path})));
    this.#drawnState &&= "";
    this.#draw();
  }

  followCamera() {
    this.#deck?.setProps({viewState: this.camera.viewState});
  }

  dispose() {
    this.#deck?.finalize();
    this.#deck = null;
  }

  #load() {
    this.#drawnState = "";
    const frame = this.root.querySelector("iframe");
    frame.addEventListener("load", () => frame.contentWindow?.createDeck && this.#start(frame.contentWindow));
    // Parsing the bundle blocks the main thread, so the list and the markers are painted first.
    requestAnimationFrame(() => setTimeout(() => (frame.srcdoc = PAGE)));
  }

  #start(frameWindow) {
    this.#frameWindow = frameWindow;
    this.#deck = frameWindow.createDeck({
      container: frameWindow.document.querySelector("main"),
      jsonInput: {views: this.scene.spec.views, viewState: this.camera.viewState, parent: "@@#events"},
      configuration: {constants: {events: this.root}},
    });
    this.#deck?.setProps({
      onViewStateChange: ({viewState, interactionState: {isPanning, isZooming}}) => {
        if (isPanning || isZooming) this.onGesture(viewState);
      },
      onAfterRender: () => (this.root.dataset.drawn = this.#layersDrawn()),
      getTooltip: null,
      _pickable: false,
    });
    this.#drawnState = "";
    this.#draw();
  }

  #layersDrawn() {
    const drawn = this.#deck.props.layers.filter(({id, props}) => id.startsWith("tiles") || props.data.length);
    return drawn.map(({id}) => id.split(" ")[0]).join(" ");
  }

  #draw() {
    if (!this.#deck) return;
    const {scene, theme} = this;
    this.#probeTiles();
    const state = JSON.stringify([scene.spec.layers, scene.tiles, theme, this.#hasTiles]);
    if (state === this.#drawnState) return;
    this.#drawnState = state;
    const hasTiles = this.#hasTiles;
    const land = theme.background.map(
      (value, channel) => value + (theme.isDark ? 0.07 * theme.foreground[channel] : 0),
    );
    const overrides = {
      tiles: hasTiles && this.#tileProps(),
      land: !hasTiles && {data: this.#polygons, getFillColor: land},
      borders: {data: this.#paths, getColor: [...theme.foreground, hasTiles ? 60 : 42]},
      edge: {getColor: [...theme.foreground, 130]},
      rings: {},
    };
    this.#frameWindow.updateDeck({layers: scene.spec.layers}, this.#deck, ({layers}) => ({
      layers: layers.filter(({id}) => overrides[id]).map((layer) => layer.clone(overrides[layer.id])),
    }));
  }

  /** Request one tile per new place until one arrives, so that a map with no network makes few requests. */
  async #probeTiles() {
    const {tiles, place} = this.scene;
    if (this.#hasTiles || this.#probedPlace === place || !tiles.url.includes("{z}")) return;
    this.#probedPlace = place;
    if (!(await fetchTile(tiles.url, tileUnder(this.camera.target), {frameWindow: this.#frameWindow}))) return;
    this.#hasTiles = true;
    this.onTiles();
    this.#draw();
  }

  #tileProps() {
    const [frameWindow, {isDark}, {url}] = [this.#frameWindow, this.theme, this.scene.tiles];
    return {
      id: `tiles ${isDark}`,
      getTileData: ({index, signal}) => fetchTile(url, index, {signal, isDark, frameWindow}),
      renderSubLayers: ({id, data, tile}) =>
        data &&
        new frameWindow.deck.BitmapLayer({
          id,
          image: data,
          bounds: tile.boundingBox.flat(),
          desaturate: isDark ? 1 : 0.55,
          opacity: 0.6,
        }),
    };
  }
}

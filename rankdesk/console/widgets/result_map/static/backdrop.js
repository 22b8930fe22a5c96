// The pydeck map. It runs in a frame of its own, because its deck.gl and Streamlit's break each other in one
// window, and takes its pointer and keys from the element that lies over the frame.

import {fetchTile, tileUnder} from "./tiles.js";

const PAGE = `<!doctype html>
<style>html, body, main { margin: 0; height: 100%; overflow: hidden }</style>
<main></main>
<script src="${new URL("deck.js", import.meta.url)}"></script>`;

export class Backdrop {
  #deck = null;
  #realm = null;
  #drawn = null;
  #asked = null;
  #hasTiles = false;
  #polygons = [];
  #paths = [];

  constructor(root, camera, {onGesture, onTiles}) {
    Object.assign(this, {root, camera, onGesture, onTiles});
  }

  show(scene, theme) {
    Object.assign(this, {scene, theme});
    if (this.#drawn === null) this.#load();
    this.#draw();
  }

  showAreas(areas) {
    this.#polygons = areas.flatMap((area) => area.polygons.map((polygon) => ({polygon})));
    this.#paths = this.#polygons.flatMap(({polygon}) => polygon.map((path) => ({path})));
    this.#drawn &&= "";
    this.#draw();
  }

  follow() {
    this.#deck?.setProps({viewState: this.camera.viewState});
  }

  dispose() {
    this.#deck?.finalize();
    this.#deck = null;
  }

  #load() {
    this.#drawn = "";
    const frame = this.root.querySelector("iframe");
    frame.addEventListener("load", () => frame.contentWindow?.createDeck && this.#start(frame.contentWindow));
    // The bundle holds the thread while it is read, so the list and the markers are painted first.
    requestAnimationFrame(() => setTimeout(() => (frame.srcdoc = PAGE)));
  }

  #start(realm) {
    this.#realm = realm;
    this.#deck = realm.createDeck({
      container: realm.document.querySelector("main"),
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
    this.#drawn = "";
    this.#draw();
  }

  #layersDrawn() {
    const drawn = this.#deck.props.layers.filter(({id, props}) => id.startsWith("tiles") || props.data.length);
    return drawn.map(({id}) => id.split(" ")[0]).join(" ");
  }

  #draw() {
    if (!this.#deck) return;
    const {scene, theme} = this;
    this.#lookForTiles();
    const state = JSON.stringify([scene.spec.layers, scene.tiles, theme, this.#hasTiles]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const hasTiles = this.#hasTiles;
    const land = theme.paper.map((value, channel) => value + (theme.isDark ? 0.07 * theme.ink[channel] : 0));
    const local = {
      tiles: hasTiles && this.#tileProps(),
      land: !hasTiles && {data: this.#polygons, getFillColor: land},
      borders: {data: this.#paths, getColor: [...theme.ink, hasTiles ? 60 : 42]},
      edge: {getColor: [...theme.ink, 130]},
      rings: {},
    };
    this.#realm.updateDeck({layers: scene.spec.layers}, this.#deck, ({layers}) => ({
      layers: layers.filter(({id}) => local[id]).map((layer) => layer.clone(local[layer.id])),
    }));
  }

  /** Try one tile for each new place until one comes, so that a map with no network makes few requests. */
  async #lookForTiles() {
    const {tiles, place} = this.scene;
    if (this.#hasTiles || this.#asked === place || !tiles.url.includes("{z}")) return;
    this.#asked = place;
    if (!(await fetchTile(tiles.url, tileUnder(this.camera.goal), {realm: this.#realm}))) return;
    this.#hasTiles = true;
    this.onTiles();
    this.#draw();
  }

  #tileProps() {
    const [realm, {isDark}, {url}] = [this.#realm, this.theme, this.scene.tiles];
    return {
      id: `tiles ${isDark}`,
      getTileData: ({index, signal}) => fetchTile(url, index, {signal, isDark, realm}),
      renderSubLayers: ({id, data, tile}) =>
        data &&
        new realm.deck.BitmapLayer({
          id,
          image: data,
          bounds: tile.boundingBox.flat(),
          desaturate: isDark ? 1 : 0.55,
          opacity: 0.6,
        }),
    };
  }
}

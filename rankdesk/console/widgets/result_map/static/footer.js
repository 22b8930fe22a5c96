// The map's footer: the scale bar, the rings' legend, the count of unpinned homes and the tiles' attribution.

import {WORLD, latitudeOf, pixelsPerUnit} from "./camera.js";
import {element, formatCount} from "./dom.js";
import {applyRingColour} from "./row.js";

const MAX_BAR_PIXELS = 84;
const SMALL_UNITS = {mi: ["ft", 5280], km: ["m", 1000]};
const OPENSTREETMAP = "https://www.openstreetmap.org/copyright";

export function showScale(bar, {y, zoom}, {equator, unit}) {
  let perPixel = (equator * Math.cos((latitudeOf(y) * Math.PI) / 180)) / (WORLD * pixelsPerUnit(zoom));
  if (perPixel * MAX_BAR_PIXELS < 1) {
    perPixel *= SMALL_UNITS[unit][1];
    unit = SMALL_UNITS[unit][0];
  }
  const longest = perPixel * MAX_BAR_PIXELS;
  const power = 10 ** Math.floor(Math.log10(longest));
  const length = [5, 2, 1].find((step) => step * power <= longest) * power;
  bar.textContent = `${formatCount(length)} ${unit}`;
  bar.style.width = `${length / perPixel}px`;
}

export function showLegend(list, rings) {
  const items = rings.filter((ring) => ring.edge || ring.count).map((ring) => {
    const item = element("li", "ring", ring.name);
    item.title = `${formatCount(ring.count)} in this ring`;
    applyRingColour(item, ring);
    return item;
  });
  list.replaceChildren(...items);
  list.hidden = !items.length;
}

export function showUnpinned(box, markers) {
  const homes = markers.reduce((sum, {rows = []}) => sum + rows.length, 0);
  box.textContent = `Clusters hold ${formatCount(homes)} of this page's homes`;
  box.title = "Those clusters have a bold edge. Click one to open it.";
  box.hidden = !homes;
}

export function showAttribution(box, text) {
  const link = Object.assign(element("a", "", text), {href: OPENSTREETMAP, target: "_blank", rel: "noreferrer"});
  box.replaceChildren(text.includes("OpenStreetMap") ? link : text);
  box.hidden = !text;
}

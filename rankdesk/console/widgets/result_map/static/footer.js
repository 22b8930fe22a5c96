// The scale, the key to the rings, the count of homes that have no pin, and the tiles' attribution.

import {WORLD, latitudeOf, pixelsPerUnit} from "./camera.js";
import {element, figure} from "./dom.js";
import {paint} from "./row.js";

const LONGEST_BAR = 84;
const SMALL_UNITS = {mi: ["ft", 5280], km: ["m", 1000]};
const OPENSTREETMAP = "https://www.openstreetmap.org/copyright";

export function showScale(bar, {y, zoom}, {equator, unit}) {
  let perPixel = (equator * Math.cos((latitudeOf(y) * Math.PI) / 180)) / (WORLD * pixelsPerUnit(zoom));
  if (perPixel * LONGEST_BAR < 1) {
    perPixel *= SMALL_UNITS[unit][1];
    unit = SMALL_UNITS[unit][0];
  }
  const longest = perPixel * LONGEST_BAR;
  const power = 10 ** Math.floor(Math.log10(longest));
  const length = [5, 2, 1].find((step) => step * power <= longest) * power;
  bar.textContent = `${figure(length)} ${unit}`;
  bar.style.width = `${length / perPixel}px`;
}

export function showLegend(list, rings) {
  const items = rings.filter((ring) => ring.edge || ring.count).map((ring) => {
    const item = element("li", "ring", ring.name);
    item.title = `${figure(ring.count)} in this ring`;
    paint(item, ring);
    return item;
  });
  list.replaceChildren(...items);
  list.hidden = !items.length;
}

export function showUnpinned(box, markers) {
  const homes = markers.reduce((sum, {rows = []}) => sum + rows.length, 0);
  box.textContent = `Clusters hold ${figure(homes)} of this page's homes`;
  box.title = "Those clusters have a bold edge. Click one to open it.";
  box.hidden = !homes;
}

export function showAttribution(box, text) {
  const link = Object.assign(element("a", "", text), {href: OPENSTREETMAP, target: "_blank", rel: "noreferrer"});
  box.replaceChildren(text.includes("OpenStreetMap") ? link : text);
  box.hidden = !text;
}

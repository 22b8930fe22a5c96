// Street tiles: fetching them, and toning them for the theme.

import {WORLD} from "./camera.js";

/** One tile as a bitmap of the window that will draw it, or null if it cannot be had. */
export async function fetchTile(template, {x, y, z}, {signal, isDark, realm}) {
  const parts = {x, y, z, "-y": 2 ** z - 1 - y, s: "a", r: ""};
  const url = template.replace(/\{(-?\w)\}/g, (whole, name) => parts[name] ?? whole);
  try {
    // Tile servers want to know the site, and have no business knowing the search in its address.
    const response = await fetch(url, {signal, referrerPolicy: "origin"});
    if (!response.ok) return null;
    const bitmap = await realm.createImageBitmap(await response.blob());
    return isDark ? await realm.createImageBitmap(inverted(bitmap)) : bitmap;
  } catch {
    return null;
  }
}

export function tileUnder({x, y, zoom}) {
  const z = Math.min(Math.round(zoom) + 1, 12);
  const [column, row] = [x, y].map((units) => Math.floor((units / WORLD) * 2 ** z));
  return {x: ((column % 2 ** z) + 2 ** z) % 2 ** z, y: row, z};
}

function inverted(bitmap) {
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  const context = canvas.getContext("2d", {willReadFrequently: true});
  context.drawImage(bitmap, 0, 0);
  context.globalCompositeOperation = "difference";
  context.fillStyle = "#fff";
  context.fillRect(0, 0, bitmap.width, bitmap.height);
  return canvas;
}

// Street tiles: fetching them, and toning them for the theme.

import {WORLD} from "./camera.js";

/** Fetch a tile as a bitmap of the window that will draw it. Returns null if the request fails. */
export async function fetchTile(template, {x, y, z}, {signal, isDark, frameWindow}) {
  const parts = {x, y, z, "-y": 2 ** z - 1 - y, s: "a", r: ""};
  const url = template.replace(/\{(-?\w)\}/g, (placeholder, name) => parts[name] ?? placeholder);
  try {
    // Tile servers require a referrer. Send only the origin, because the page's URL holds the search.
    const response = await fetch(url, {signal, referrerPolicy: "origin"});
    if (!response.ok) return null;
    const bitmap = await frameWindow.createImageBitmap(await response.blob());
    return isDark ? await frameWindow.createImageBitmap(inverted(bitmap)) : bitmap;
  } catch {
    return null;
  }
}

/** Return the index of the tile at the centre of a view, at zoom 12 at most. */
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

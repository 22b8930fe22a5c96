// One home as a row: in the list, in the list of a shared spot, and in a pin's tip.

import {element, figure} from "./dom.js";

export function rowOf(row, scene) {
  const ring = scene.rings[row.ring];
  const name = element("bdi", "name", row.name);
  name.title = row.name;
  const facts = [...row.size, row.rating].filter(Boolean).map((fact) => element("span", "", fact));
  const tags = [
    ring && element("span", "ring", ring.name),
    ...(row.marks ?? []).map((mark) => element("span", "tag mark", mark)),
    row.isNew && element("span", "tag new", "New"),
    "priority" in row && element("span", "tag priority", `Priority ${row.priority}`),
  ].filter(Boolean);
  const button = element(
    "button",
    "row",
    element("span", "place", element("span", "rank", row.rank ? figure(row.position ?? row.rank) : "–"), moveOf(row)),
    element("span", "line", name, element("span", "price", row.price)),
    element(
      "span",
      "line details",
      element("span", "facts", row.area && element("span", "area", element("bdi", "", row.area)), ...facts),
      element("span", "distance", row.distance),
    ),
    tags.length > 0 && element("span", "tags", ...tags),
  );
  button.type = "button";
  Object.assign(button.dataset, {home: row.id, rank: row.rank ?? ""});
  if (row.id === scene.selected?.id) button.setAttribute("aria-current", "true");
  paint(button, ring);
  return button;
}

/** Give an element its ring's colour, or the accent where there are no rings. */
export function paint(node, ring) {
  node.style.setProperty("--ring", ring?.colour ?? "var(--accent)");
  node.style.setProperty("--ring-ink", ring?.ink ?? "#fff");
}

function moveOf({rank, earlierRank}) {
  if (earlierRank === undefined || earlierRank === rank) return null;
  const places = figure(Math.abs(earlierRank - rank));
  const [way, sign, words] =
    earlierRank === 0 ? ["up", "added", "Not in the other order"]
    : earlierRank > rank ? ["up", `▲${places}`, `Up ${places} from rank ${figure(earlierRank)}`]
    : ["down", `▼${places}`, `Down ${places} from rank ${figure(earlierRank)}`];
  return Object.assign(element("span", `move ${way}`, sign), {title: words, ariaLabel: words, role: "img"});
}

/** Make a list of rows one tab stop, with the arrow keys moving within it. */
export function rove(list) {
  list.addEventListener("focusin", ({target}) => {
    for (const row of list.querySelectorAll(".row")) row.tabIndex = row === target ? 0 : -1;
  });
  list.addEventListener("keydown", (event) => {
    const rows = [...list.querySelectorAll(".row")];
    const at = rows.indexOf(event.target);
    const next = rows[{ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1}[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

/** Put rows in a list, keeping the keyboard's place and the elements of rows that read the same. */
export function fill(list, rows, scene) {
  const focused = list.querySelector(".row:focus")?.dataset.home;
  rows.forEach((row, place) => {
    const content = JSON.stringify([row, scene.rings[row.ring]?.name, row.id === scene.selected?.id]);
    const old = list.children[place];
    if (old?.content === content) return;
    const item = Object.assign(element("li", "", rowOf(row, scene)), {content});
    if (old) old.replaceWith(item);
    else list.append(item);
  });
  while (list.children.length > rows.length) list.lastChild.remove();
  const buttons = [...list.querySelectorAll(".row")];
  const held = buttons.find((button) => button.dataset.home === focused);
  const stop = held ?? list.querySelector("[aria-current]") ?? buttons[0];
  for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
  held?.focus({preventScroll: true});
}

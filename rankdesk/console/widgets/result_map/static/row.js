// Renders a home as a row: in the ranked list, in the list of a shared spot, and in a pin's tooltip.

import {element, formatCount} from "./dom.js";

export function renderRow(row, scene) {
  const ring = scene.rings[row.ring];
  const name = element("bdi", "name", row.name);
  name.title = row.name;
  const facts = [...row.size, row.rating].filter(Boolean).map((fact) => element("span", "", fact));
  const tags = [
    ring && element("span", "ring", ring.name),
    ...(row.marks ?? []).map((mark) => element("span", "tag mark", mark)),
    row.isNew && element("span", "tag new", "New"),
    "priority" in row && element("span", "tag priority", `Priority ${row.priority}`),
    row.dates && element("span", row.moved ? "tag moved" : "tag asked", [row.dates, row.moved].filter(Boolean).join(", ")),
  ].filter(Boolean);
  const button = element(
    "button",
    "row",
    element(
      "span",
      "place",
      element("span", "rank", row.rank ? formatCount(row.position ?? row.rank) : "–"),
      renderRankChange(row),
    ),
    element("span", "line", name, element("span", "price", row.price)),
    element(
      "span",
      "line details",
      element("span", "facts", row.area && element("span", "area", element("bdi", "", row.area)), ...facts),
      element("span", "distance", row.distance),
    ),
    (tags.length > 0 || row.nightly) &&
      element("span", "line", element("span", "tags", ...tags), row.nightly && element("span", "nightly", row.nightly)),
  );
  button.type = "button";
  Object.assign(button.dataset, {home: row.id, rank: row.rank ?? ""});
  if (row.id === scene.selected?.id) button.setAttribute("aria-current", "true");
  applyRingColour(button, ring);
  return button;
}

/** Give an element its ring's colour, or the accent where there are no rings. */
export function applyRingColour(node, ring) {
  node.style.setProperty("--ring", ring?.colour ?? "var(--accent)");
  node.style.setProperty("--ring-ink", ring?.textColour ?? "#fff");
}

function renderRankChange({rank, earlierRank}) {
  if (earlierRank === undefined || earlierRank === rank) return null;
  const steps = formatCount(Math.abs(earlierRank - rank));
  const [direction, sign, label] =
    earlierRank === 0 ? ["up", "added", "Not in the other order"]
    : earlierRank > rank ? ["up", `▲${steps}`, `Up ${steps} from rank ${formatCount(earlierRank)}`]
    : ["down", `▼${steps}`, `Down ${steps} from rank ${formatCount(earlierRank)}`];
  return Object.assign(element("span", `move ${direction}`, sign), {title: label, ariaLabel: label, role: "img"});
}

/** Make a list of rows one tab stop, with the arrow keys moving within it. */
export function useRovingTabindex(list) {
  list.addEventListener("focusin", ({target}) => {
    for (const row of list.querySelectorAll(".row")) row.tabIndex = row === target ? 0 : -1;
  });
  list.addEventListener("keydown", (event) => {
    const rows = [...list.querySelectorAll(".row")];
    const current = rows.indexOf(event.target);
    const next = rows[{ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: rows.length - 1}[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

/** Update a list to show `rows`, keeping the keyboard focus and the elements of unchanged rows. */
export function updateRows(list, rows, scene) {
  const focused = list.querySelector(".row:focus")?.dataset.home;
  rows.forEach((row, index) => {
    const content = JSON.stringify([row, scene.rings[row.ring]?.name, row.id === scene.selected?.id]);
    const old = list.children[index];
    if (old?.content === content) return;
    const item = Object.assign(element("li", "", renderRow(row, scene)), {content});
    if (old) old.replaceWith(item);
    else list.append(item);
  });
  while (list.children.length > rows.length) list.lastChild.remove();
  const buttons = [...list.querySelectorAll(".row")];
  const refocused = buttons.find((button) => button.dataset.home === focused);
  const tabStop = refocused ?? list.querySelector("[aria-current]") ?? buttons[0];
  for (const button of buttons) button.tabIndex = button === tabStop ? 0 : -1;
  refocused?.focus({preventScroll: true});
}

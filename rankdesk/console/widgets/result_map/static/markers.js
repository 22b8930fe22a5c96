// Draws the laid-out markers as buttons over the map. As DOM elements, they restyle at once with no WebGL frame.

import {clamp, element, formatCount} from "./dom.js";
import {rankedPin, posedPin} from "./layout.js";
import {applyRingColour} from "./row.js";

export class Markers {
  #buttons = new Map();
  #hovered = null;
  #hoverPin = null; // a temporary pin for a hovered home that has none in view
  #traced = null;

  constructor(root, camera) {
    this.layer = root.querySelector(".markers");
    this.leaders = root.querySelector(".leaders");
    this.tracer = root.querySelector(".tracer");
    this.camera = camera;
  }

  /** Return the marker that an event happened on, if any. */
  at(event) {
    return event.target.closest(".marker")?.marker;
  }

  show(markers, scene) {
    this.scene = scene;
    const buttons = new Map();
    for (const marker of markers) {
      const button = this.#buttons.get(marker.key) ?? this.layer.appendChild(element("button"));
      this.#buttons.delete(marker.key);
      buttons.set(marker.key, this.#updateButton(button, marker));
    }
    for (const unused of this.#buttons.values()) unused.remove();
    this.#buttons = buttons;
    this.highlight(this.#hovered);
  }

  /** Turn a home's pin red. A home inside a cluster gets a temporary pin, as does one out of view, at the edge. */
  highlight(id) {
    this.#hovered = id;
    this.#hoverPin?.remove();
    this.#hoverPin = null;
    const row = this.scene?.pinRows.find((candidate) => candidate.id === id);
    const inView = row && this.camera.covers(this.camera.project(row));
    for (const button of this.#buttons.values()) {
      button.classList.toggle("hovered", Boolean(inView) && button.marker.row === row);
      button.classList.toggle("holding", button.marker.rows?.includes(row) ?? false);
    }
    if (row && !this.layer.querySelector(".hovered")) {
      this.#hoverPin = this.#updateButton(element("button"), {...posedPin(rankedPin(row, false)), count: 0});
      this.#hoverPin.classList.add("hovered", "stand-in");
      this.#hoverPin.classList.toggle("out-of-view", !inView);
      this.layer.append(this.#hoverPin);
    }
    this.trace(this.layer.querySelector(".hovered")?.marker);
  }

  /** Draw one pin's line and spot above every marker, since a cluster may hide them. */
  trace(marker) {
    this.#traced = marker?.key;
    this.move();
  }

  /** Reposition the markers for the camera's current view. */
  move() {
    const {camera} = this;
    for (const {marker, style} of this.#buttons.values()) {
      const [left, top] = camera.project(marker);
      const [dx, dy] = marker.offset;
      style.translate = `${Math.round(left + dx)}px ${Math.round(top + dy)}px`;
    }
    const moved = [...this.#buttons.values()].map(({marker}) => marker).filter(({leader}) => leader);
    this.#drawLeaders(this.leaders, moved);
    this.#drawLeaders(this.tracer, moved.filter(({key}) => key === this.#traced));
    if (this.#hoverPin) {
      const {marker, style} = this.#hoverPin;
      const [left, top] = camera.project(marker);
      const within = (value, length) => clamp(value, marker.radius + 3, length - marker.radius - 3);
      style.translate = `${within(left, camera.width)}px ${within(top + marker.offset[1], camera.height)}px`;
    }
  }

  /** Draw a leader line from each pin's tip to a dot on its spot. */
  #drawLeaders(svg, pins) {
    let [lines, spots] = ["", ""];
    for (const pin of pins) {
      const start = `M${this.camera.project(pin).join(" ")}`;
      const share = (pin.leader + 1) / Math.hypot(...pin.offset);
      lines += `${start}l${pin.offset.map((pixels) => pixels * share).join(" ")}`;
      spots += `${start}h.01`;
    }
    svg.querySelector(".lines").setAttribute("d", lines);
    svg.querySelector(".spots").setAttribute("d", spots);
  }

  #updateButton(button, marker) {
    const {kind, row, rows, count, text = ""} = marker;
    const rank = row ? row.rank : marker.rank;
    const isSelected = row && row.id === this.scene.selected?.id;
    const classes = ["marker", kind, kind !== "cluster" && "pin", marker.leader && "moved", isSelected && "selected"];
    Object.assign(button, {marker, type: "button", tabIndex: -1, className: classes.filter(Boolean).join(" ")});
    if (button.textContent !== text) button.textContent = text;
    button.dataset.count = count;
    if (kind === "cluster") {
      button.ariaLabel = `${text} homes`;
      button.classList.toggle("with-ranked", rows.length > 0);
    } else {
      button.dataset.rank = rank ?? "";
      const home = [row?.name, row?.price, row?.dates].filter(Boolean).join(", ");
      button.ariaLabel = [rank && `Rank ${formatCount(row?.position ?? rank)}`, home].filter(Boolean).join(": ");
    }
    if (row) button.dataset.home = row.id;
    button.style.setProperty("--radius", `${marker.radius}px`);
    button.style.setProperty("--turn", `${marker.turn ?? 0}rad`);
    const best = row ?? rows?.[0];
    if (best) applyRingColour(button, this.scene.rings[best.ring]);
    return button;
  }
}

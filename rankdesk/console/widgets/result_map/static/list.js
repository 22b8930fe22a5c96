// The current page as a ranked list.

import {element, formatCount} from "./dom.js";
import {updateRows, useRovingTabindex, renderRow} from "./row.js";

export class List {
  #order;
  #selection;

  constructor(root, {select, hover}) {
    this.root = root;
    this.rows = root.querySelector(".rows");
    const homeAt = ({target}) => target.closest(".row")?.dataset.home ?? null;
    root.addEventListener("click", (event) => homeAt(event) && select(homeAt(event)));
    root.addEventListener("pointerover", (event) => hover(homeAt(event)));
    root.addEventListener("focusin", (event) => event.target.matches(":focus-visible") && hover(homeAt(event)));
    root.addEventListener("pointerleave", () => hover(null));
    root.addEventListener("focusout", () => hover(null));
    useRovingTabindex(this.rows);
  }

  show(scene) {
    updateRows(this.rows, scene.rows, scene);
    this.root.querySelector(".empty").hidden = scene.rows.length > 0;
    this.#showOffPageSelection(scene);

    const order = JSON.stringify(scene.rows.map((row) => row.id));
    const selected = this.rows.querySelector("[aria-current]");
    if (order !== this.#order && !selected) this.rows.scrollTop = 0;
    if (selected && (order !== this.#order || scene.selected.id !== this.#selection)) this.#scrollTo(selected);
    this.#order = order;
    this.#selection = scene.selected?.id;
  }

  /** Mark the rows of some homes, and bring the first into sight. */
  highlight(ids) {
    for (const row of this.root.querySelectorAll(".row")) {
      row.classList.toggle("hovered", ids.includes(row.dataset.home));
    }
    const first = this.rows.querySelector(".hovered");
    if (first && ids.length === 1) this.#scrollTo(first);
  }

  /** Show the selected home above the list if it is not on this page. */
  #showOffPageSelection(scene) {
    const {selected, rows, pageSize} = scene;
    const box = this.root.querySelector(".elsewhere");
    box.hidden = !selected || rows.some((row) => row.id === selected.id);
    if (box.hidden) return box.replaceChildren();
    const where =
      selected.rank ? `on page ${formatCount(Math.ceil(selected.rank / pageSize))}` : "not in these results";
    box.replaceChildren(element("p", "", `Selected, ${where}`), renderRow(selected, scene));
  }

  // Not scrollIntoView, which would also scroll the page.
  #scrollTo(row) {
    const [inner, outer] = [row, this.rows].map((node) => node.getBoundingClientRect());
    if (inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1) {
      this.rows.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
    }
  }
}

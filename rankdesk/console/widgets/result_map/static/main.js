// The component's entry point: one list and one map, which persist across reruns and share what is hovered.

import {List} from "./list.js";
import {ResultMap} from "./map.js";
import {Scene} from "./scene.js";
import {themeOf} from "./theme.js";

const mounted = new WeakMap();

/** Draw a scene. Streamlit calls this with each run's data, and calls the returned function to clean up. */
export function show({data, parentElement, setTriggerValue}) {
  const root = parentElement.querySelector(".results");
  if (!mounted.has(root)) mounted.set(root, new Results(root));
  const results = mounted.get(root);
  results.show(new Scene(data), setTriggerValue);
  return () => setTimeout(() => root.isConnected || results.map.dispose());
}

class Results {
  constructor(root) {
    this.root = root;
    const select = (id) => this.scene.canSelect && this.send("select", id);
    this.list = new List(root.querySelector(".list"), {select, hover: (id) => this.map.highlight(id)});
    this.map = new ResultMap(root.querySelector(".map"), {
      select,
      hover: (ids) => this.list.highlight(ids),
      searchArea: (bounds) => this.send("area", bounds),
    });
  }

  show(scene, send) {
    Object.assign(this, {scene, send});
    const {root} = this;
    const theme = themeOf(root);
    root.style.height = `${scene.height}px`;
    for (const [name, colour] of Object.entries(scene.colours)) root.style.setProperty(`--${name}`, colour);
    root.classList.toggle("dark", theme.isDark);
    root.classList.toggle("with-list", scene.withList);
    root.classList.toggle("stacked", Boolean(scene.dotColour));
    root.style.setProperty("--dot", scene.dotColour);
    root.classList.toggle("can-select", scene.canSelect);
    if (scene.withList) this.list.show(scene);
    this.map.show(scene, theme);
    root.dataset.total = scene.total;
  }
}

// Features by importance, each with a slider for one node and a switch for all. Changes are [node, column, value].
import { add, formatNumber, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

const EVERY_NODE = -1;

export class Features extends Panel {
  constructor(board, id) {
    super(board, id, "features");
  }

  get changes() {
    return this.board.input(this.props.input) ?? [];
  }

  build(rows, node) {
    this.body.replaceChildren();
    this.rows = rows.map(({ name, column, low, high }) => {
      const label = Object.assign(add(this.body, "label", "name"), { title: name });
      const box = Object.assign(add(label, "input"), { type: "checkbox" });
      label.append(name);
      const bar = add(add(this.body, "div", "track"), "b");
      const slider = Object.assign(add(this.body, "input"), { type: "range", min: low, max: high, step: "any", ariaLabel: name });
      const others = (gone) => this.changes.filter(([at, changed]) => changed !== column || !gone(at));
      const steer = (changes) => this.board.steer(this.props.input, changes);
      slider.oninput = () => steer([...others((at) => at === node), [node, column, slider.valueAsNumber]]);
      box.onchange = () => steer(box.checked ? others((at) => at === EVERY_NODE) : [...others(() => true), [EVERY_NODE, column, 0]]);
      return { box, bar, slider, figure: add(this.body, "output") };
    });
  }

  showInputs() {
    this.rows?.forEach(({ box, bar, slider, figure }, place) => {
      const { column, share, value } = this.shown[place];
      const setFor = (node) => this.changes.find(([at, changed]) => at === node && changed === column)?.[2];
      const now = setFor(this.props.node) ?? setFor(EVERY_NODE) ?? value;
      box.checked = setFor(EVERY_NODE) === undefined;
      bar.style.width = `${100 * share}%`;
      slider.value = now;
      Object.assign(figure, { textContent: formatNumber(now, 2), className: now === value ? "" : "changed" });
    });
  }

  // Rebuilt only when the features themselves change, or a drag would lose its slider.
  draw() {
    const { rows = [], node } = this.props;
    this.shown = rows;
    if (isNewTo(this.body, node, rows.map(({ name, low, high }) => [name, low, high]))) this.build(rows, node);
    this.showInputs();
  }
}

// Sliders and buttons that steer the board's inputs while the mouse is still down.
import { add, addButton, formatNumber, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Knobs extends Panel {
  constructor(board, id) {
    super(board, id, "knobs");
  }

  // Only when the controls themselves change, or a drag would lose its slider.
  build(knobs, buttons) {
    this.body.replaceChildren();
    this.sliders = knobs.map(({ name, label, low, high, step }) => {
      const row = add(this.body, "label");
      add(row, "span", "", label);
      const slider = Object.assign(add(row, "input"), { type: "range", min: low, max: high, step, name, ariaLabel: label });
      slider.oninput = () => this.board.steer(name, slider.valueAsNumber);
      add(row, "output");
      return slider;
    });
    this.buttons = buttons.map(({ label }, place) =>
      addButton(this.body, label, label, () => {
        const { name, value } = this.props.buttons[place];
        this.board.steer(name, value);
      }),
    );
    this.readout = add(this.body, "p");
  }

  showInputs() {
    for (const slider of this.sliders ?? []) {
      const value = this.board.input(slider.name) ?? 0;
      slider.value = value;
      slider.nextSibling.textContent = formatNumber(value);
    }
  }

  draw() {
    const { knobs = [], buttons = [], readout = "" } = this.props;
    if (isNewTo(this.body, knobs, buttons.map(({ label }) => label))) this.build(knobs, buttons);
    buttons.forEach(({ disabled }, place) => (this.buttons[place].disabled = !!disabled));
    this.readout.textContent = readout;
    this.showInputs();
  }
}

// A row of numbered steps. The input `name` counts them from 1. With a `last` label, going past the end is an event.
import { add, addButton, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Steps extends Panel {
  constructor(board, id) {
    super(board, id, "steps");
  }

  showInputs() {
    const step = this.board.input(this.props.name);
    this.buttons?.forEach((button, place) => (button.ariaPressed = place + 1 === step));
    if (!this.onward) return;
    const [ends, { last }] = [step === this.buttons.length, this.props];
    const label = (ends && last) || "Next step";
    Object.assign(this.onward, { disabled: ends && !last, title: label, ariaLabel: label, textContent: ends && last ? `${last} ›` : "Next ›" });
  }

  draw() {
    const { labels, name } = this.props;
    if (isNewTo(this.body, name, labels)) {
      this.body.replaceChildren();
      this.buttons = labels.map((label, place) => {
        const button = addButton(this.body, label, label, () => this.board.steer(name, place + 1));
        button.prepend(add(button, "b", "", place + 1));
        return button;
      });
      this.onward = addButton(this.body, "Next ›", "Next step", () => {
        const step = this.board.input(name);
        step < labels.length ? this.board.steer(name, step + 1) : this.board.report("event", name);
      });
      this.onward.className = "onward";
    }
    this.showInputs();
  }
}

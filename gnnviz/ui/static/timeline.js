// A slider with play and step buttons that chooses the board's frame.
import { add, addButton, clamp } from "./dom.js";
import { Panel } from "./panel.js";

export class Timeline extends Panel {
  constructor(board, id) {
    super(board, id, "timeline");
    this.button = addButton(this.body, "▶ Play", "Play", () => this.play(!this.timer));
    this.button.className = "primary";
    addButton(this.body, "‹", "Previous", () => this.seek(this.frame - 1));
    addButton(this.body, "›", "Next", () => this.seek(this.frame + 1));
    this.label = add(this.body, "strong");
    this.slider = Object.assign(add(this.body, "input"), { type: "range", min: 0 });
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
    this.readout = add(this.body, "span");
  }

  get frame() {
    return this.board.frame;
  }

  goTo(frame) {
    this.board.goTo(frame);
  }

  seek(frame) {
    this.play(false);
    this.goTo(clamp(frame, 0, this.props.last));
  }

  play(on) {
    clearInterval(this.timer);
    this.timer = null;
    Object.assign(this.button, { textContent: on ? "❚❚ Pause" : "▶ Play", ariaLabel: on ? "Pause" : "Play" });
    if (!on) return;
    if (this.frame >= this.props.last) this.goTo(0);
    const step = () => (this.frame < this.props.last ? this.goTo(this.frame + 1) : this.play(false));
    this.timer = setInterval(step, this.props.stepMs);
  }

  showFrame() {
    const { name, last, firstFrame = 0, readout = "" } = this.props;
    Object.assign(this.slider, { max: last, ariaLabel: name }).value = this.board.frame;
    this.label.textContent = `${name} ${firstFrame + this.board.frame}`;
    this.readout.textContent = readout;
  }

  draw() {
    if (this.board.frame > this.props.last) this.seek(this.props.last);
    this.showFrame();
  }

  remove() {
    this.play(false);
    super.remove();
  }
}

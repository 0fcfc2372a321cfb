// A timeline whose frames are some of a run's epochs. While it is on `goal`, it goes wherever that does.
import { Timeline } from "./timeline.js";

export class Epochs extends Timeline {
  constructor(board, id) {
    super(board, id);
    this.element.classList.add("epochs");
  }

  update(props) {
    if (props.run && props.run !== this.run) {
      [this.run, this.goal] = [props.run, this.board.frame];
      this.play(false); // a replay that went on into another run would keep the timeline from following it
    }
    super.update(props);
  }

  // In a replay, points take the whole step to glide, so that they never rest.
  play(on) {
    super.play(on);
    this.board.glideMs = on ? this.props.stepMs : null;
  }

  showFrame() {
    const { epochs = [], last = 0, readout = "" } = this.props;
    const epoch = epochs[Math.min(this.frame, last)];
    this.label.textContent = epoch === undefined ? "" : `Epoch ${epoch}`;
    Object.assign(this.slider, { max: last, ariaLabel: "Epoch", ariaValueText: epoch }).value = this.frame;
    this.readout.textContent = readout;
  }

  draw() {
    const { board } = this;
    const { goal = this.goal } = this.props;
    if (goal !== this.goal && board.frame === this.goal && !this.timer) board.goTo(goal);
    this.goal = goal;
    this.showFrame();
  }
}

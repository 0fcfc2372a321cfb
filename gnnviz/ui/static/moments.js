// A timeline whose frames have names, such as dates.
import { Timeline } from "./timeline.js";

export class Moments extends Timeline {
  showFrame() {
    const { names, last, readout = "" } = this.props;
    const name = names[Math.min(this.board.frame, last)];
    Object.assign(this.slider, { max: last, ariaLabel: "Time", ariaValueText: name }).value = this.board.frame;
    this.label.textContent = name;
    this.label.style.fontVariantNumeric = "tabular-nums";
    this.readout.textContent = readout;
  }
}

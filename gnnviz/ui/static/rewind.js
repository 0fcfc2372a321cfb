// A timeline of epochs whose place is the board's input named by `input`: an epoch, or at `goal` the word `latest`.
import { Epochs } from "./epochs.js";

export class Rewind extends Epochs {
  get frame() {
    const { epochs = [], goal = 0, input } = this.props;
    const place = epochs.indexOf(this.board.input(input));
    return place < 0 ? goal : place;
  }

  goTo(frame) {
    const { epochs, goal, input, latest } = this.props;
    this.board.steer(input, frame === goal ? latest : epochs[frame]);
  }

  showInputs() {
    this.showFrame();
  }

  draw() {
    this.showFrame();
  }
}

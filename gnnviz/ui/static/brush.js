// A graph to paint a signal on. The input has a character for each node: +, - or 0.
import { add, addButton } from "./dom.js";
import { distanceToLine } from "./pen.js";
import { Spotlight } from "./spotlight.js";

const TOOLS = [["+1", "Paint +1", "+"], ["−1", "Paint −1", "-"], ["0", "Erase", "0"], ["Move", "Move the picture", null]];
const REACH = 16;

export class Brush extends Spotlight {
  constructor(board, id) {
    super(board, id);
    const toolbar = add(this.body, "div", "toolbar");
    this.tools = TOOLS.map(([text, label], place) => addButton(toolbar, text, label, () => this.take(place)));
    add(toolbar, "span", "gap");
    addButton(toolbar, "Clear", "Clear the signal", () => board.steer(this.props.paints, "0".repeat(board.input(this.props.paints).length)));
    this.take(0);
  }

  take(tool) {
    this.ink = TOOLS[tool][2];
    this.tools.forEach((button, place) => (button.ariaPressed = place === tool));
  }

  // Along the whole stroke since the last event, so that a quick hand leaves no gaps.
  paint({ offsetX: x, offsetY: y }) {
    const { at, board, props } = this;
    const before = board.input(props.paints);
    // Only where it changes: the graph may have far more nodes than are drawn.
    let [after, done] = ["", 0];
    for (let i = 0; i < at.length / 2; i++) {
      const node = this.idOf(i);
      if (before[node] === this.ink || distanceToLine(at[2 * i], at[2 * i + 1], x, y, ...this.last) >= REACH) continue;
      [after, done] = [after + before.slice(done, node) + this.ink, node + 1];
    }
    this.last = [x, y];
    if (done) board.steer(props.paints, after + before.slice(done));
  }

  pressed(event) {
    this.last = [event.offsetX, event.offsetY];
    this.pointAt(null);
    if (this.ink && this.at) this.paint(event);
  }

  drag(event, press) {
    this.ink ? this.paint(event) : super.drag(event, press);
  }

  pointAt(event) {
    super.pointAt(this.ink ? null : event);
    if (this.ink) this.top.style.cursor = "crosshair";
  }

  click(event) {
    if (!this.ink) super.click(event);
  }
}

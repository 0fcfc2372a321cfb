// A graph with a cross at the middle of each of the `crossed` edges.
import { clamp } from "./dom.js";
import { Network } from "./network.js";

export class Crossed extends Network {
  drawStrokes(context, ...strokes) {
    super.drawStrokes(context, ...strokes);
    const { at, props, radius } = this;
    const arm = clamp(radius * 0.6, 1.5, 5);
    Object.assign(context, { strokeStyle: this.board.theme.text, lineWidth: arm / 2.2 }).beginPath();
    for (let i = 0; i < props.crossed.length; i += 2) {
      const [x, y] = [0, 1].map((axis) => (at[2 * props.crossed[i] + axis] + at[2 * props.crossed[i + 1] + axis]) / 2);
      for (const side of [-arm, arm]) context.moveTo(x - arm, y - side), context.lineTo(x + arm, y + side);
    }
    context.stroke();
  }
}

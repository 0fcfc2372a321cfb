// A chart to draw on. The input `draws` holds heights from −1 to 1, evenly spaced across the plot.
import { Chart } from "./chart.js";
import { add, clamp } from "./dom.js";

export class Curve extends Chart {
  constructor(board, id) {
    super(board, id);
    this.pad = add(this.body, "div", "pad");
    this.pad.onpointerdown = (event) => (this.pad.setPointerCapture(event.pointerId), (this.last = null), this.trace(event));
    this.pad.onpointermove = (event) => this.pad.hasPointerCapture(event.pointerId) && this.trace(event);
  }

  update(props) {
    super.update(props);
    this.pad.hidden = !this.props.draws;
  }

  trace({ offsetX, offsetY }) {
    const area = this.area();
    if (!area) return;
    const { draws, span } = this.props;
    const heights = [...this.board.input(draws)];
    const { xaxis, yaxis } = this.plot.layout;
    const at = ([low, high], share) => low + (high - low) * share;
    const place = Math.round(clamp(at(xaxis.range, (offsetX - area.x) / area.width) / span, 0, 1) * (heights.length - 1));
    const height = clamp(at(yaxis.range, 1 - (offsetY - area.y) / area.height), -1, 1);
    const [from, start] = this.last ?? [place, height];
    for (let i = Math.min(from, place); i <= Math.max(from, place); i++) {
      heights[i] = Number((from === place ? height : start + ((height - start) * (i - from)) / (place - from)).toFixed(3));
    }
    this.last = [place, height];
    this.board.steer(draws, heights);
  }
}

// A graph whose edges a click cuts or mends. The cuts are the board's input named by `input`.
import { formatNumber } from "./dom.js";
import { Network } from "./network.js";
import { edge, nearestEdge } from "./pen.js";

const REACH = 7;

export class Scissors extends Network {
  get cuts() {
    return this.board.input(this.props.input) ?? [];
  }

  joins([a, b], [c, d]) {
    return (a === c && b === d) || (!this.props.scene.directed && a === d && b === c);
  }

  showInputs() {
    this.invalidate();
  }

  drawStrokes(context, strokes) {
    const { ids } = this.props.scene;
    const cuts = this.cuts.map((ends) => (ids ? ends.map((node) => ids.indexOf(node)) : ends)).filter((ends) => !ends.includes(-1));
    super.drawStrokes(context, strokes, cuts.length ? (...ends) => !cuts.some((cut) => this.joins(cut, ends)) : null);
    for (const [source, target] of cuts) {
      const line = (style) => (context.beginPath(), edge(context, this.at, source, target, this.radius), Object.assign(context, style).stroke());
      line({ strokeStyle: this.board.theme.paper, lineWidth: 6 });
      context.setLineDash([3, 5]);
      line({ strokeStyle: this.board.theme.text, lineWidth: 1 });
      context.setLineDash([]);
      const [x, y] = [0, 1].map((axis) => (this.at[2 * source + axis] + this.at[2 * target + axis]) / 2);
      context.beginPath();
      for (const side of [-5, 5]) context.moveTo(x - 5, y - side), context.lineTo(x + 5, y + side);
      Object.assign(context, { strokeStyle: "#e03131", lineWidth: 2.5 }).stroke();
    }
  }

  // The ends of the nearest edge, unless a node is nearer.
  edgeAt(event) {
    if (!event || !this.at || this.find(event)[0] !== null) return null;
    return nearestEdge(this.at, this.props.scene.edges, event.offsetX, event.offsetY, REACH);
  }

  global(ends) {
    return ends.map((node) => this.props.scene.ids?.[node] ?? node);
  }

  pointAt(event) {
    const ends = this.edgeAt(event);
    if (!ends) return super.pointAt(event);
    const { scene, strokes } = this.props;
    const place = strokes.values.findIndex((_, i) => this.joins(strokes.edges.subarray(2 * i, 2 * i + 2), ends));
    const importance = place < 0 ? "Carries no message to this prediction" : `Importance: ${formatNumber(strokes.values[place], 3)}`;
    const isCut = this.cuts.some((cut) => this.joins(cut, this.global(ends)));
    this.top.style.cursor = "pointer";
    this.board.hover(this.global(ends));
    this.showTooltip(event, ends.map((node) => scene.names[node]).join(scene.directed ? " → " : " – "), [importance, isCut ? "Click to mend" : "Click to cut"]);
  }

  click(event) {
    const ends = this.edgeAt(event);
    if (!ends) return this.find(event)[1] === null || super.click(event);
    const others = this.cuts.filter((cut) => !this.joins(cut, this.global(ends)));
    this.board.steer(this.props.input, others.length < this.cuts.length ? others : [...others, this.global(ends)]);
    this.pointAt(null);
  }
}

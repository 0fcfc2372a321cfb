// A graph whose edges can be cut and added. The input lists the pairs that have been switched.
import { Spotlight } from "./spotlight.js";
import { circle, nearestEdge } from "./pen.js";

export class Rewire extends Spotlight {
  start = null;

  update(props) {
    if (props.scene) this.edgesDrawnFor = null; // the edges change under one key, which keeps the zoom
    if (props.scene && (props.scene.key !== this.sceneKey || props.scene.portion !== this.portion)) this.start = null;
    super.update(props);
  }

  // In a crowd, the nodes would hide the edits.
  drawNodes(context, nodes) {
    const hasEdits = nodes === this.visible && this.props.added;
    if (hasEdits && this.radius >= 4) this.drawEdits(context);
    super.drawNodes(context, nodes);
    if (hasEdits && this.radius < 4) this.drawEdits(context);
  }

  drawEdits(context) {
    const { radius } = this;
    this.radius = Math.max(radius, 9); // which sets their width
    context.setLineDash([2, 6]);
    this.drawStrokes(context, this.props.removed);
    context.setLineDash([]);
    this.drawStrokes(context, this.props.added);
    this.radius = radius;
  }

  edgeAt({ offsetX, offsetY }) {
    return nearestEdge(this.at, this.props.scene.edges, offsetX, offsetY, 6);
  }

  pointAt(event) {
    super.pointAt(event);
    const pair = event && this.at && this.start === null && this.find(event)[0] === null && this.edgeAt(event);
    if (!pair) return;
    this.top.style.cursor = "pointer";
    this.board.hover(pair.map((i) => this.idOf(i)));
    this.showTooltip(event, `Cut ${pair.map((node) => this.props.scene.names[node]).join(" – ")}`);
  }

  highlight() {
    super.highlight();
    if (this.start === null || !this.at) return;
    const context = this.top.getContext("2d");
    circle(context, this.at[2 * this.start], this.at[2 * this.start + 1], this.radius + 8);
    Object.assign(context, { strokeStyle: this.board.theme.accent, lineWidth: 4, globalAlpha: 1 }).stroke();
  }

  click(event) {
    const { board, props, start } = this;
    const [node] = this.find(event);
    const pair = node === null ? start === null && this.edgeAt(event) : start !== null && start !== node && [start, node];
    this.start = start === null ? node : null;
    this.pointAt(null);
    this.highlight();
    if (!pair) return;
    const [edits, switched] = [board.input(props.edits), pair.map((i) => this.idOf(i)).sort((a, b) => a - b)];
    const others = edits.filter((old) => String(old) !== String(switched));
    board.steer(props.edits, others.length < edits.length ? others : [...edits, switched].slice(0, props.mostEdits));
  }
}

// A graph whose last node is new. A click on another node joins the two, or parts them.
import { rgb } from "./dom.js";
import { Network } from "./network.js";
import { circle, edge, write } from "./pen.js";

export class Joining extends Network {
  get newcomer() {
    return this.at.length / 2 - 1;
  }

  drawNodes(context, nodes) {
    const { at, newcomer } = this;
    const { chosen, colours } = this.props;
    const { accent, paper, font } = this.board.theme;
    Object.assign(context, { strokeStyle: accent, lineWidth: 2.5 }).beginPath();
    chosen.forEach((node) => edge(context, at, node, newcomer, this.radius));
    context.stroke();
    super.drawNodes(context, nodes.filter((node) => node !== newcomer));
    Object.assign(context, { strokeStyle: accent, lineWidth: 2.5 });
    for (const node of chosen) circle(context, at[2 * node], at[2 * node + 1], this.radius + 2), context.stroke();
    if (!chosen.length) return;
    const [x, y] = at.slice(-2);
    circle(context, x, y, Math.max(16, this.radius + 4));
    Object.assign(context, { fillStyle: rgb(colours, newcomer), strokeStyle: paper, lineWidth: 8 }).stroke();
    context.fill();
    Object.assign(context, { strokeStyle: accent, lineWidth: 3 }).stroke();
    Object.assign(context, { fillStyle: "#fff", font: `700 12px ${font}` }).fillText("New", x, y + 0.5);
  }

  // Its nodes are not linked to other panels, but keep their names.
  drawNames(context, nodes) {
    const { scene, label } = this.props;
    this.props.scene = { ...scene, linked: true };
    super.drawNames(context, nodes.filter((node) => node !== this.newcomer));
    this.props.scene = scene;
    const [x, y] = this.at.slice(-2);
    write(context, this.board.theme, label, x, y + 32, { type: "700 16px", halo: 6 });
  }

  find(event) {
    const [x, y] = this.at?.slice(-2) ?? [];
    const onNew = event && this.props.chosen.length && Math.hypot(event.offsetX - x, event.offsetY - y) < 16;
    return onNew ? [this.newcomer, null] : super.find(event);
  }

  pointAt(event) {
    super.pointAt(event);
    this.top.style.cursor = this.find(event)[0] === null ? "" : "pointer";
  }

  click(event) {
    const [node] = this.find(event);
    if (node !== null) this.board.report("event", this.idOf(node));
  }
}

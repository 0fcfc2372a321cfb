// Points that can be lassoed. `lit` items stand out in every such panel, and `focus` marks one item's neighbours.
import { Network } from "./network.js";
import { circle, edge } from "./pen.js";

const ruler = document.createElement("canvas").getContext("2d");

export class Lasso extends Network {
  pressed(event) {
    this.press.pans = event.shiftKey;
  }

  drag(event, press) {
    if (press.pans) return super.drag(event, press);
    (press.loop ??= [[press.x, press.y]]).push([event.offsetX, event.offsetY]);
    this.showTooltip(null);
    this.highlight();
  }

  drop(_, { loop }) {
    if (!loop) return;
    trace(ruler, loop);
    const inside = (this.visible ?? []).filter((i) => ruler.isPointInPath(this.at[2 * i], this.at[2 * i + 1]));
    const items = inside.map((i) => this.props.scene.ids?.[i] ?? i);
    this.board.panels.forEach((panel) => panel.light?.(items));
    this.board.report("event", { lasso: items });
  }

  light(lit) {
    this.update({ lit });
  }

  click(event) {
    const [i] = this.find(event);
    if (i !== null) this.board.panels.forEach((panel) => panel.pick?.(this.props.scene.ids?.[i] ?? i));
  }

  // Where these items are among the points. A sample leaves some out.
  places(items = []) {
    const { ids } = this.props.scene;
    if (!ids) return [...items];
    if (this.placesIn !== ids) [this.placesIn, this.placeOf] = [ids, new Map([...ids].map((item, i) => [item, i]))];
    return [...items].map((item) => this.placeOf.get(item)).filter((i) => i !== undefined);
  }

  drawNodes(context, nodes) {
    if (nodes !== this.visible || !this.at.length) return super.drawNodes(context, nodes);
    const { lit = [], focus = {} } = this.props;
    const { text, accent, paper } = this.board.theme;
    const { at, radius } = this;
    const [centre] = this.places([focus.item]);
    Object.assign(context, { strokeStyle: accent, lineWidth: 1.5, globalAlpha: 0.8 }).beginPath();
    for (const i of centre === undefined ? [] : this.places(focus.adjacent)) edge(context, at, centre, i, radius);
    context.stroke();
    context.globalAlpha = lit.length ? 0.16 : 1;
    super.drawNodes(context, nodes);
    context.globalAlpha = 1;
    this.radius = Math.max(radius, 2.6);
    super.drawNodes(context, this.places(lit));
    this.radius = radius;
    for (const i of this.places(focus.near)) {
      circle(context, at[2 * i], at[2 * i + 1], radius + 2);
      Object.assign(context, { strokeStyle: text, lineWidth: 1.4 }).stroke();
    }
    if (centre === undefined || this.props.scene.linked) return;
    circle(context, at[2 * centre], at[2 * centre + 1], radius + 4);
    Object.assign(context, { strokeStyle: paper, lineWidth: 5 }).stroke();
    Object.assign(context, { strokeStyle: accent, lineWidth: 2.5 }).stroke();
  }

  drawNames(context, nodes) {
    const { lit = [] } = this.props;
    super.drawNames(context, lit.length && nodes === this.visible ? this.places(lit) : nodes);
  }

  highlight() {
    super.highlight();
    if (!this.press?.loop || !this.at?.length) return;
    const context = this.top.getContext("2d");
    const { accent } = this.board.theme;
    trace(context, this.press.loop);
    Object.assign(context, { strokeStyle: accent, fillStyle: accent, lineWidth: 1.5 }).stroke();
    Object.assign(context, { globalAlpha: 0.1 }).fill();
  }
}

function trace(context, loop) {
  context.beginPath();
  loop.forEach((corner) => context.lineTo(...corner));
  context.closePath();
}

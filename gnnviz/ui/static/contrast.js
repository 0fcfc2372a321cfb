// A graph in which the `stressed` nodes stand out, over a faded rest.
import { Network } from "./network.js";

export class Contrast extends Network {
  drawNodes(context, nodes) {
    const { stressed } = this.props;
    if (!stressed) return super.drawNodes(context, nodes);
    const { radius } = this;
    context.globalAlpha = radius > 4 ? 0.55 : 0.3;
    super.drawNodes(context, [...nodes].filter((node) => !stressed[node]));
    context.globalAlpha = 1;
    this.radius = Math.max(radius, 2);
    super.drawNodes(context, [...nodes].filter((node) => stressed[node]));
    this.radius = radius;
  }
}

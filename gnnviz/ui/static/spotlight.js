// A graph on which a few nodes matter. The `faint` rest step back, and in a crowd the few are drawn larger.
import { Network } from "./network.js";

export class Spotlight extends Network {
  drawNodes(context, nodes) {
    const { radius } = this;
    const { faint } = this.props;
    if (!faint || radius > 6) return super.drawNodes(context, nodes);
    const lit = [...nodes].filter((i) => !faint[i]);
    // They are pale, so on a dark page they would otherwise be the brightest.
    context.globalAlpha = parseInt(this.board.theme.paper.slice(1, 3), 16) < 128 ? 0.13 : 0.3;
    super.drawNodes(context, [...nodes].filter((i) => faint[i]));
    context.globalAlpha = 1;
    if (lit.length < faint.length / 8) this.radius = Math.max(radius, 3.2);
    super.drawNodes(context, lit);
    this.radius = radius;
  }
}

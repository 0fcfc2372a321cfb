// A graph as it stood in one frame. The scene's `births` has each edge's first frame, and `states` is 0 for a node yet to come.
import { Network } from "./network.js";

export class Arriving extends Network {
  update(props) {
    this.whole = props.scene ?? this.whole;
    const { frame = -1 } = { ...this.props, ...props };
    const edges = this.whole.edges.filter((_, i) => this.whole.births[i >> 1] <= frame);
    if (edges.length !== this.props.scene?.edges.length) this.edgesDrawnFor = null;
    this.layers[0].style.opacity = this.whole.births.length > 3000 ? 0.4 : ""; // or their haze hides what is lit
    super.update({ ...props, scene: { ...this.whole, edges } });
  }

  place() {
    const picture = super.place();
    const { states = [] } = this.props;
    // Lit nodes go on top.
    this.visible = this.visible.filter((node) => states[node]).sort((a, b) => states[a] - states[b]);
    return picture;
  }

  // In a crowd, the nodes would hide the new links.
  drawNodes(context, nodes) {
    super.drawNodes(context, nodes);
    if (nodes === this.visible && this.radius < 4 && this.props.strokes) this.drawStrokes(context, this.props.strokes);
  }

  find(event) {
    const found = super.find(event);
    return this.props.states?.[found[0]] ? found : [null, null];
  }
}

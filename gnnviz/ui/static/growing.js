// A gallery whose graphs appear node by node. `births` has each node's turn within its graph.
import { addButton } from "./dom.js";
import { Gallery } from "./gallery.js";

export class Growing extends Gallery {
  turn = Infinity;

  constructor(board, id) {
    super(board, id);
    addButton(this.body, "Grow again", "Grow again", () => this.grow()).className = "again";
  }

  update(props) {
    const isNew = props.births && props.scene.key !== this.sceneKey;
    super.update(props);
    if (isNew) this.grow();
  }

  grow() {
    const { births, growMs } = this.props;
    if (!births) return;
    const last = Math.max(...births);
    clearInterval(this.timer);
    this.turn = 0;
    this.timer = setInterval(() => {
      if (++this.turn >= last) clearInterval(this.timer);
      this.invalidate();
    }, Math.min(300, growMs / (last || 1)));
    this.invalidate();
  }

  place() {
    const picture = super.place();
    this.visible = this.visible.filter((node) => this.props.births[node] <= this.turn);
    return [...picture, this.turn];
  }

  drawEdges(context) {
    const { scene, births } = this.props;
    if (!births) return;
    // An edge is listed with its later node second.
    const edges = scene.edges.filter((_, i) => births[scene.edges[i | 1]] <= this.turn);
    this.props.scene = { ...scene, edges };
    super.drawEdges(context);
    this.props.scene = scene;
  }

  remove() {
    clearInterval(this.timer);
    super.remove();
  }
}

// A graph on which messages run along the edges, round after round.
import { rgb } from "./dom.js";
import { Network } from "./network.js";
import { circle } from "./pen.js";

const [ROUND_MS, FRAME_MS, RESTING_ROUNDS] = [1300, 40, 2];

export class Spreading extends Network {
  constructor(board, id) {
    super(board, id);
    this.element.classList.add("spreading");
    // Messages pass beneath the nodes.
    this.messages = this.layers.push(this.body.insertBefore(document.createElement("canvas"), this.layers[1])) - 1;
    this.still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.timer = setInterval(() => document.hidden || this.tick(), FRAME_MS);
  }

  replace(props) {
    if (props.scene.key !== this.sceneKey) this.began = performance.now();
    this.round = null;
    super.replace(props);
  }

  tick() {
    const { rounds, scene } = this.props;
    if (!this.at || this.at.length !== scene.xy.length) return;
    const last = rounds.length - 1;
    const time = this.still ? last : ((performance.now() - this.began) / ROUND_MS) % (last + RESTING_ROUNDS);
    const round = Math.min(last, Math.floor(time));
    if (round !== this.round) this.update({ ...rounds[(this.round = round)], stamp: round });
    const context = this.clear(this.messages);
    if (round === last) return;
    const { at, radius } = this;
    const { colours, sends } = rounds[round];
    const share = 0.5 - Math.cos(Math.PI * (time - round)) / 2;
    scene.edges.forEach((from, i) => {
      if (!sends[from]) return;
      const along = (axis) => at[2 * from + axis] + share * (at[2 * scene.edges[i ^ 1] + axis] - at[2 * from + axis]);
      context.fillStyle = rgb(colours, from);
      circle(context, along(0), along(1), Math.max(1.2, radius / 3.4));
      context.fill();
    });
  }

  remove() {
    clearInterval(this.timer);
    super.remove();
  }
}

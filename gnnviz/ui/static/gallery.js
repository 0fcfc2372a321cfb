// Several small graphs in a grid, each with a caption. `scene.starts` says where each graph's nodes begin.
import { Network } from "./network.js";

export class Gallery extends Network {
  drawNames(context) {
    const { captions = [], scene } = this.props;
    const { text, font } = this.board.theme;
    const room = (0.95 * this.body.clientWidth * this.view.zoom) / Math.ceil(Math.sqrt(captions.length));
    Object.assign(context, { fillStyle: text, font: `12px ${font}`, globalAlpha: 0.8 });
    captions.forEach((caption, cell) => {
      let [left, right, bottom] = [Infinity, -Infinity, -Infinity];
      for (let i = scene.starts[cell]; i < scene.starts[cell + 1]; i++) {
        const [x, y] = [this.at[2 * i], this.at[2 * i + 1]];
        [left, right, bottom] = [Math.min(left, x), Math.max(right, x), Math.max(bottom, y)];
      }
      context.fillText(caption, (left + right) / 2, bottom + this.radius + 9, room);
    });
    context.globalAlpha = 1;
  }
}

// A graph whose nodes wear the letter of their colour. Pointing at one rings that colour in every panel.
import { inkOn } from "./dom.js";
import { Network } from "./network.js";
import { circle } from "./pen.js";

export class Colouring extends Network {
  drawNames(context, nodes) {
    const { at, radius } = this;
    const { groups, letters, colours } = this.props;
    if (!groups || radius < 7) return;
    context.font = `700 ${radius * 1.1}px ${this.board.theme.font}`;
    for (const i of nodes) {
      context.fillStyle = inkOn(colours, i);
      context.fillText(letters[groups[i]], at[2 * i], at[2 * i + 1] + 0.5, 1.7 * radius);
    }
  }

  highlight() {
    if (!this.at) return;
    const context = Object.assign(this.clear(this.layers.length - 1), { strokeStyle: this.board.theme.text, lineWidth: 2.5 });
    for (const i of this.visible) {
      if (!this.board.hovered.includes(this.props.groups?.[i])) continue;
      circle(context, this.at[2 * i], this.at[2 * i + 1], this.radius + 4);
      context.stroke();
    }
  }

  pointAt(event) {
    const [i] = this.find(event);
    const { groups, letters, scene } = this.props;
    const found = i !== null && groups;
    this.board.hover(found ? [groups[i]] : []);
    found ? this.showTooltip(event, `Colour ${letters[groups[i]]}`, [`Node ${scene.names[i]}`]) : this.showTooltip(null);
  }
}

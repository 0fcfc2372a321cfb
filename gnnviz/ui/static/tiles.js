// A row of labelled figures, with an optional progress bar and message.
import { add, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Tiles extends Panel {
  constructor(board, id) {
    super(board, id, "tiles");
    this.row = add(this.body, "dl");
    this.message = Object.assign(add(this.body, "p"), { role: "status" });
    this.bar = add(this.element, "div", "progress");
  }

  draw() {
    const { tiles = [], progress = 0, message = "", alarm = false } = this.props;
    if (isNewTo(this.row, tiles.map(([label]) => label))) {
      this.row.replaceChildren();
      this.figures = tiles.map(([label]) => {
        const tile = add(this.row, "div");
        add(tile, "dt", "", label);
        return add(tile, "dd");
      });
    }
    tiles.forEach(([, value], i) => isNewTo(this.figures[i], value) && (this.figures[i].textContent = value));
    if (this.message.textContent !== message) this.message.textContent = message;
    this.message.classList.toggle("alarm", alarm);
    this.bar.style.transform = `scaleX(${progress})`;
  }
}

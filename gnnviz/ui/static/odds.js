// A bar for each class's probability, which slides to its new value and leaves a tick at the old one.
import { add, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Odds extends Panel {
  constructor(board, id) {
    super(board, id, "odds");
  }

  draw() {
    const { rows = [] } = this.props;
    if (isNewTo(this.body, rows.map(({ name }) => name))) {
      this.body.replaceChildren();
      this.rows = rows.map(({ name }) => {
        add(this.body, "span", "name", name).title = name;
        const track = add(this.body, "div", "track");
        return { bar: add(track, "b"), tick: add(track, "u"), figure: add(this.body, "output") };
      });
    }
    rows.forEach(({ colour, now, before, text }, place) => {
      const { bar, tick, figure } = this.rows[place];
      Object.assign(bar.style, { background: colour, width: `${100 * now}%` });
      Object.assign(tick, { hidden: now === before }).style.left = `${100 * before}%`;
      figure.textContent = text;
    });
  }
}

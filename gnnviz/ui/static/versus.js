// Some measures of two runs, each as a pair of bars.
import { add, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Versus extends Panel {
  constructor(board, id) {
    super(board, id, "versus");
  }

  draw() {
    const { rows = [], message = "" } = this.props;
    if (!isNewTo(this.body, rows, message)) return;
    this.body.replaceChildren();
    for (const { label, bars } of rows) {
      const row = add(this.body, "dl");
      add(row, "dt", "", label);
      for (const { share, text, colour } of bars) {
        const bar = add(row, "dd");
        Object.assign(add(add(bar, "div"), "span").style, { width: `${100 * share}%`, background: colour });
        add(bar, "b", "", text);
      }
    }
    add(this.body, "p", "", message);
  }
}

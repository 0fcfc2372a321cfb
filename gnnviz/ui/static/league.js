// A table of experiments. Each row has a colour, its cells, and an interval that is drawn on a common scale.
import { add, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class League extends Panel {
  constructor(board, id) {
    super(board, id, "league");
    this.table = add(this.body, "table");
    this.message = Object.assign(add(this.element, "p"), { role: "status" });
    this.bar = add(this.element, "div", "progress");
  }

  draw() {
    const { headings = [], rows = [], message = "", progress = 0 } = this.props;
    if (this.message.textContent !== message) this.message.textContent = message;
    this.bar.style.transform = `scaleX(${progress})`;
    if (!isNewTo(this.table, headings, rows)) return;
    this.table.replaceChildren();
    const top = add(add(this.table, "thead"), "tr");
    headings.forEach((heading) => add(top, "th", "", heading));
    const body = add(this.table, "tbody");
    for (const { name, colour, badge, best, cells, interval } of rows) {
      const row = add(body, "tr", best ? "best" : "");
      const first = Object.assign(add(row, "td"), { title: name });
      add(first, "b", "", badge).style.background = colour;
      add(first, "span", "", name);
      cells.forEach((cell) => (cell === null ? drawInterval(add(row, "td", "interval"), interval, colour) : add(row, "td", "", cell)));
    }
  }
}

function drawInterval(cell, interval, background) {
  if (!interval) return;
  const [low, middle, high] = interval.map((share) => 100 * share);
  const track = add(cell, "div");
  Object.assign(add(track, "span").style, { left: `${low}%`, width: `${high - low}%`, background });
  Object.assign(add(track, "i").style, { left: `${middle}%`, background });
}

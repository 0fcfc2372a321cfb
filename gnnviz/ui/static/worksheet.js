// A formula, the table of its numbers and its result. Pointing at a symbol lights it wherever it appears.
import { add, addButton, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";
import { write } from "./working.js";

export class Worksheet extends Panel {
  constructor(board, id) {
    super(board, id, "worksheet");
    this.stepper = Object.assign(add(this.element, "div", "stepper"), { hidden: true });
    const step = (by) => () => this.follow((this.props.unit + by + this.props.units) % this.props.units);
    addButton(this.stepper, "‹", "Previous unit", step(-1));
    this.followed = add(this.stepper, "span");
    addButton(this.stepper, "›", "Next unit", step(1));
    this.body.onpointerover = ({ target }) => this.point(target);
    this.body.onpointerleave = () => this.point(null);
    this.body.addEventListener("focusin", ({ target }) => this.point(target));
  }

  follow(unit) {
    this.board.steer(this.props.input, unit);
  }

  point(target) {
    const node = target?.closest("[data-node]")?.dataset.node;
    this.symbol = target?.closest("[data-symbol]")?.dataset.symbol;
    this.board.hover(node === undefined ? [] : [Number(node)]);
    this.board.panels.forEach((panel) => panel.light?.(this.symbol));
  }

  light(symbol) {
    for (const element of this.body.querySelectorAll("[data-symbol]")) element.classList.toggle("lit", element.dataset.symbol === symbol);
    if (this.meaning) this.meaning.textContent = this.props.meanings?.[symbol] ?? "";
  }

  highlight() {
    for (const element of this.body.querySelectorAll("[data-node]")) {
      element.classList.toggle("pointed", this.board.hovered.includes(Number(element.dataset.node)));
    }
  }

  section(title, className) {
    const row = add(this.body, "div", "stage");
    add(row, "h3", "", title);
    return add(row, "div", className);
  }

  place(table, { at: [row, column], until, formula, text, indices, picks, cells, symbol, node, ruled }) {
    const item = add(table, "div", cells || indices ? "strip" : formula ? "formula" : "name", text);
    item.style.gridArea = `${row + 1} / ${column + 1} / auto / ${until ? until + 1 : "auto"}`;
    item.classList.toggle("label", !!until || !column);
    item.classList.toggle("ruled", !!ruled);
    if (symbol) item.dataset.symbol = symbol;
    if (node !== undefined) item.dataset.node = node;
    if (formula) write(item, formula);
    for (const [number, shade, followed] of cells ?? []) {
      const colour = `color-mix(in srgb, ${shade < 0 ? "#2f86d0" : "#ee7a33"} ${Math.min(1, Math.abs(shade)) * 48}%, transparent)`;
      add(item, "span", followed ? "followed" : "", number).style.background = colour;
    }
    for (const index of indices ?? []) {
      const unit = this.props.first + index;
      picks ? addButton(item, unit, `Follow unit ${unit}`, () => this.follow(index)) : add(item, "small", "", index);
    }
  }

  draw() {
    const { formula, table, numbers, result } = this.props;
    if (!isNewTo(this.body, formula, table, numbers, result, this.props.first, this.props.unit)) return this.light(this.symbol), this.highlight();
    const { scrollTop } = this.body;
    this.body.replaceChildren();
    this.stepper.hidden = !formula;
    if (!formula) return;
    this.followed.textContent = `Unit ${this.props.first + this.props.unit}`;
    const symbols = this.section("Symbols", "symbols");
    formula.forEach((line) => write(add(symbols, "div", "formula"), line));
    symbols.querySelectorAll(".symbol").forEach((symbol) => (symbol.tabIndex = 0));
    this.meaning = add(symbols, "p", "meaning");
    const worked = this.section("Numbers", "numbers");
    const grid = add(worked, "div", "table");
    table.forEach((item) => this.place(grid, item));
    numbers.forEach((line) => write(add(worked, "div", "formula"), line));
    Object.assign(this.section("Result", "result"), { textContent: result });
    this.body.scrollTop = scrollTop;
    this.light(this.symbol);
    this.highlight();
  }
}

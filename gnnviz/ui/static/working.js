// Formulas with their numbers, and the sentences that explain them.
import { add, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export function write(parent, formula) {
  if (typeof formula === "string") return parent.append(formula);
  if (Array.isArray(formula)) return formula.forEach((piece) => write(parent, piece));
  const [[kind, content]] = Object.entries(formula);
  if (kind === "symbol") {
    const symbol = add(parent, "span", "symbol");
    symbol.dataset.symbol = content[0];
    return write(symbol, content[1]);
  }
  const element = ["var", "sub", "sup"].includes(kind) ? add(parent, kind) : add(parent, "span", kind);
  if (kind === "frac") content.forEach((half) => write(add(element, "span"), half));
  else write(kind === "root" ? add(element, "span") : element, content);
}

export class Working extends Panel {
  constructor(board, id) {
    super(board, id, "working");
  }

  draw() {
    const { lines = [], sentences = [], code, verdict } = this.props;
    if (!isNewTo(this.body, lines, sentences, code, verdict)) return;
    this.body.replaceChildren();
    lines.forEach((line) => write(add(this.body, "div", "formula"), line));
    sentences.filter(Boolean).forEach((sentence) => add(this.body, "p", "", sentence));
    if (code) add(this.body, "code", "", code);
    if (verdict) add(this.body, "p", "verdict", verdict).role = "status";
  }
}

// A table of form fields for the keyboard. It is updated in place, so focus and half-typed text survive each edit.
// A cell is { text }, { text, press } for a button, or { value, set } for a field, with `options` for a menu.
import { add, isNewTo } from "./dom.js";

const STEPS = { ArrowUp: -1, ArrowDown: 1, Enter: 1 };
const tagOf = (cell) => (cell.press ? "button" : cell.options ? "select" : cell.set ? "input" : "span");

export class Sheet {
  constructor(parent) {
    this.element = add(parent, "div", "sheet");
    this.table = add(this.element, "table");
    this.table.onkeydown = (event) => this.step(event);
  }

  show(rows, className) {
    const { table } = this;
    const focused = table.contains(document.activeElement) && this.placeOf(document.activeElement);
    Object.assign(this.element, { hidden: !rows.length, className: `sheet ${className}` });
    // Removing a field that has the focus would report its text as an edit.
    this.updating = true;
    while (table.rows.length > rows.length) table.deleteRow(-1);
    rows.forEach((cells, r) => {
      const row = table.rows[r] ?? table.insertRow();
      while (row.cells.length > cells.length) row.deleteCell(-1);
      cells.forEach((cell, c) => this.fill(row.cells[c] ?? row.insertCell(), cell));
    });
    this.updating = false;
    if (focused && !table.contains(document.activeElement)) this.focus(...focused) || this.focus(rows.length - 1, 0);
  }

  fill(holder, cell) {
    const tag = tagOf(cell);
    if (holder.firstChild?.localName !== tag) holder.replaceChildren(document.createElement(tag));
    const field = Object.assign(holder.firstChild, { className: cell.style ?? "", ariaLabel: cell.label ?? null });
    field.title = cell.hint ?? "";
    if (!cell.set) return Object.assign(field, { textContent: cell.text ?? "", onclick: cell.press ?? null });
    if (cell.options && isNewTo(field, cell.options)) {
      field.replaceChildren(...cell.options.map((option) => new Option(option || "—", option)));
    }
    if (!field.typing) field.value = cell.value;
    if (tag === "input") Object.assign(field, { placeholder: cell.placeholder ?? "", autocomplete: "off", spellcheck: false });
    field.oninput = () => (field.typing = true);
    field.onblur = () => (field.typing = false);
    field.onfocus = () => field.select?.();
    field.onchange = () => {
      field.typing = false;
      if (!this.updating) cell.set(field.value.replaceAll("\t", " ").trim());
    };
  }

  placeOf(field) {
    return [field.closest("tr")?.rowIndex, field.closest("td")?.cellIndex];
  }

  focus(row, column) {
    const field = this.table.rows[row]?.cells[column]?.querySelector("input, select, button");
    field?.focus();
    return field;
  }

  // Up, Down and Enter move along a column, as in a spreadsheet.
  step(event) {
    if (!STEPS[event.key] || event.target.localName !== "input" || event.isComposing) return;
    const [row, column] = this.placeOf(event.target);
    const count = this.table.rows.length;
    event.preventDefault();
    event.target.blur();
    if (this.table.rows.length > count) return this.focus(row, 0); // this row adds others, and is ready for the next
    this.focus(row + STEPS[event.key], column) || this.focus(row, column);
  }
}

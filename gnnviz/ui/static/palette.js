// The classes to paint with, and the one that is picked.
import { add, addButton, isNewTo } from "./dom.js";
import { renameClass, unusedName } from "./edits.js";

export class Palette {
  brush = 0;

  constructor(editor) {
    this.editor = editor;
    this.element = add(editor.body, "div", "toolbar swatches");
  }

  // The drawing's classes, and one or two new ones to start painting with.
  get classes() {
    const classes = [...this.editor.drawing.classes];
    do classes.push(unusedName(classes, (i) => (i < 26 ? String.fromCharCode(65 + i) : `C${i}`)));
    while (classes.length < 2);
    return classes;
  }

  get label() {
    return this.classes[this.brush] ?? "";
  }

  // A class joins the drawing when it is first used, in the place that gives it its colour.
  withBrush(drawing) {
    return { ...drawing, classes: this.classes.slice(0, Math.max(drawing.classes.length, this.brush + 1)) };
  }

  colourOf(label) {
    const { palette, grey } = this.editor.props;
    return label ? palette[this.classes.indexOf(label) % palette.length] : grey;
  }

  show(visible) {
    const { element, classes } = this;
    const brush = (this.brush = Math.min(this.brush, classes.length - 1));
    element.hidden = !visible;
    if (!isNewTo(element, classes, brush)) return;
    const focused = [...element.children].indexOf(document.activeElement);
    element.replaceChildren();
    [...classes, ""].forEach((label, i) => {
      const place = label ? i : -1;
      const pick = () => ((this.brush = place), this.show(true));
      const button = addButton(element, label.slice(0, 14) || "None", `Class ${label || "none"}`, pick);
      button.ariaPressed = place === brush;
      button.prepend(add(button, "i"));
      button.firstChild.style.background = this.colourOf(label);
    });
    if (brush >= 0) this.addRenaming(classes[brush]);
    element.children[focused]?.focus();
  }

  addRenaming(label) {
    const field = Object.assign(add(this.element, "input"), { placeholder: "Rename class", ariaLabel: "Rename this class" });
    field.onchange = () => {
      const name = field.value.trim();
      if (!name) return;
      field.value = "";
      field.blur();
      this.editor.edit((now) => renameClass(this.withBrush(now), label, name));
    };
  }
}

// A titled card on the board. Changes are gathered and drawn once per animation frame.
import { add, addButton, isNewTo } from "./dom.js";

export class Panel {
  props = {};
  drawsUnderWay = 0;

  constructor(board, id, className = "") {
    this.board = board;
    this.element = add(board.root, "section", `panel ${className}`);
    this.element.style.gridArea = id;
    this.element.dataset.panel = id;
    this.element.panel = this;
    const header = add(this.element, "header");
    this.areaTabs = Object.assign(add(header, "nav"), { role: "tablist" });
    this.title = add(header, "strong");
    this.note = add(header, "span");
    this.body = add(this.element, "div", "panel-body");
    this.legend = add(this.element, "footer");
    this.saving = add(this.element, "div", "saving");
    for (const format of ["PNG", "SVG"]) {
      const save = async () => (await import("./figure.js")).saveFigure(this, format.toLowerCase());
      addButton(this.saving, format, `Save as ${format}`, save);
    }
    this.watcher = new ResizeObserver(() => this.sizeDrawn === this.size() || this.invalidate());
    this.watcher.observe(this.body);
  }

  size() {
    return `${this.body.clientWidth} ${this.body.clientHeight}`;
  }

  replace(props) {
    this.props = {};
    this.update(props);
  }

  update(props) {
    Object.assign(this.props, props);
    this.title.textContent = this.props.title ?? "";
    this.note.textContent = this.props.note ?? "";
    this.body.dataset.empty = this.props.empty ?? "";
    this.saving.hidden = !(this.layers || this.props.figure);
    this.showLegend(this.props.legend ?? []);
    this.invalidate();
  }

  invalidate() {
    this.request ??= requestAnimationFrame(async () => {
      this.request = null;
      const { stamp } = this.props;
      this.sizeDrawn = this.size();
      if (!this.body.clientWidth || !this.element.isConnected) return;
      this.drawsUnderWay++;
      try {
        await this.draw();
      } finally {
        this.drawsUnderWay--;
      }
      if (this.drawsUnderWay) return; // a later one has overtaken it
      // Says which values are really on screen.
      if (this.element.dataset.painted !== String(stamp ?? "")) this.element.dataset.painted = stamp ?? "";
    });
  }

  showLegend(entries) {
    this.legendEntries = entries;
    if (!isNewTo(this.legend, entries)) return;
    this.legend.replaceChildren();
    for (const { label, colour, ramp, ends, mark } of entries) {
      const entry = add(this.legend, "span", "legend-entry");
      if (ramp) {
        add(entry, "span", "", `${label} ${ends[0]}`);
        add(entry, "i", "ramp").style.background = `linear-gradient(90deg,${ramp})`;
        add(entry, "span", "", ends[1]);
      } else {
        add(entry, "i", mark ?? "dot").style.background = colour ?? "";
        add(entry, "span", "", label);
      }
    }
  }

  remove() {
    this.watcher.disconnect();
    this.element.remove();
  }
}

// PyG's edge_index: a column for each directed edge, wrapped into bands that scroll.
import { clamp, formatNumber } from "./dom.js";
import { Surface } from "./surface.js";

const [ROW, GAP, GUTTER] = [22, 14, 58];

export class Edgelist extends Surface {
  scrolled = 0;

  constructor(board, id) {
    super(board, id, 1);
    this.top.onwheel = (event) => (event.preventDefault(), this.scrollTo(this.scrolled + event.deltaY * (event.deltaMode ? 20 : 1)));
  }

  scrollTo(top) {
    this.scrolled = top;
    this.invalidate();
  }

  pressed() {
    this.grabbed = this.scrolled;
  }

  drag(event, { y }) {
    this.scrollTo(this.grabbed + y - event.offsetY);
  }

  draw() {
    const { sources, targets, weights, names, picks, cell: fallback } = this.props;
    const { hovered, theme } = this.board;
    const context = this.clear(0);
    const [width, height] = [this.body.clientWidth, this.body.clientHeight];
    const lines = [["source", sources], ["target", targets], ...(weights ? [["weight", weights]] : [])];
    const cell = Math.max(weights ? 44 : 24, 8 * String(this.props.nodes - 1).length + 8);
    const [across, band] = [Math.max(1, Math.floor((width - GUTTER - 14) / cell)), lines.length * ROW + GAP];
    const length = Math.ceil(sources.length / across) * band + 6;
    this.scrolled = clamp(this.scrolled, 0, Math.max(0, length - height));
    this.frame = { cell, across, band };
    const chosen = String(this.board.input(picks) ?? fallback);
    const first = Math.floor(this.scrolled / band) * across;
    for (let i = first; i < Math.min(sources.length, first + (height / band + 2) * across); i++) {
      const [x, y] = [GUTTER + (i % across) * cell, 6 + Math.floor(i / across) * band - this.scrolled];
      const ends = [sources[i], targets[i]];
      const lit = hovered.length && hovered.every((node) => ends.includes(node));
      Object.assign(context, { fillStyle: lit ? theme.accent : theme.text, globalAlpha: lit ? 0.35 : sources[i] % 2 ? 0.11 : 0.04 });
      context.fillRect(x, y, cell - 1, band - GAP);
      Object.assign(context, { fillStyle: theme.text, strokeStyle: theme.accent, lineWidth: 2, font: `13px ${theme.font}` });
      lines.forEach(([label, values], line) => {
        const middle = y + (line + 0.5) * ROW + 0.5;
        context.globalAlpha = 0.6;
        if (i % across === 0) context.fillText(label, GUTTER / 2 + 2, middle);
        context.globalAlpha = 1;
        context.fillText(formatNumber(values[i], line < 2 ? 15 : 3), x + cell / 2, middle, cell - 3);
      });
      if (String(ends) === chosen) context.strokeRect(x, y, cell - 1, band - GAP);
    }
    if (length <= height) return;
    const thumb = Math.max(20, height ** 2 / length);
    context.globalAlpha = 0.25;
    context.fillRect(width - 8, (this.scrolled / (length - height)) * (height - thumb), 4, thumb);
  }

  highlight() {
    this.invalidate();
  }

  find(event) {
    if (!event || !this.frame) return null;
    const { cell, across, band } = this.frame;
    const [column, y] = [Math.floor((event.offsetX - GUTTER) / cell), event.offsetY + this.scrolled - 6];
    const i = Math.floor(y / band) * across + column;
    return column >= 0 && column < across && y >= 0 && y % band < band - GAP && i < this.props.sources.length ? i : null;
  }

  pointAt(event) {
    const { sources, targets, names } = this.props;
    const i = this.find(event);
    this.board.hover(i === null ? [] : [...new Set([sources[i], targets[i]])]);
    this.showTooltip(i === null ? null : event, `Column ${this.props.first + i}: ${names[sources[i]]} → ${names[targets[i]]}`);
  }

  click(event) {
    const { sources, targets, picks } = this.props;
    const i = this.find(event);
    if (i !== null) this.board.steer(picks, [sources[i], targets[i]]);
  }
}

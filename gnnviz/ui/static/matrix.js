// A sparse matrix. Numbers appear in the cells once there is room for them.
// `colours` has one for each cell, unless `shades` picks among them.
import { clamp, formatNumber, inkOn, rgb } from "./dom.js";
import { pixelsOver } from "./pixels.js";
import { Surface } from "./surface.js";

export class Matrix extends Surface {
  deepestZoom = 5000;

  constructor(board, id) {
    super(board, id, 2);
  }

  update(props) {
    if (props.key && props.key !== this.key) (this.key = props.key), this.moveTo(1, 0, 0);
    super.update(props);
  }

  draw() {
    const { names, order = [], rows, columns, values, colours, shades, bands } = this.props;
    const { text, grid, paper, font } = this.board.theme;
    const [width, height, count] = [this.body.clientWidth, this.body.clientHeight, order.length];
    const context = this.clear(0);
    if (!count) return (this.frame = null), this.clear(1);
    const gutter = clamp(6.5 * Math.max(...Array.from(order.slice(0, 500), (node) => names[node].length)) + 8, 22, 80);
    // Names need a gutter. A matrix too dense for them gets that room, and shows them only when zoomed in.
    const named = Math.min(width, height) - gutter - 12 > 5.5 * count;
    const inset = named ? gutter : 12;
    const side = Math.min(width - inset - 12, height - inset - 8, 72 * count);
    const cell = (side / count) * this.view.zoom;
    const left = ((width - side + inset) / 2) * this.view.zoom + this.view.x;
    const top = ((height - side + inset) / 2 - 3) * this.view.zoom + this.view.y;
    this.frame = { left, top, cell };
    const inView = (start, length) => {
      const first = Math.max(0, Math.floor(-start / cell));
      return Array.from({ length: Math.min(count, Math.ceil((length - start) / cell)) - first }, (_, i) => first + i);
    };
    const [across, down] = cell > 5 ? [inView(left, width), inView(top, height)] : [[], []];

    Object.assign(context, { strokeStyle: grid, lineWidth: 1 }).strokeRect(left, top, cell * count, cell * count);
    context.beginPath();
    for (const i of across) context.moveTo(left + i * cell, top), context.lineTo(left + i * cell, top + cell * count);
    for (const i of down) context.moveTo(left, top + i * cell), context.lineTo(left + cell * count, top + i * cell);
    Object.assign(context, { globalAlpha: 0.6 }).stroke();

    const digits = cell > 44 ? 3 : 2;
    Object.assign(context, { fillStyle: text, globalAlpha: 0.3, font: `${clamp(cell * 0.42, 9.5, 17)}px ${font}` });
    const write = (words, x, y) => context.fillText(words, x + cell / 2, y + cell / 2 + 0.5, cell - 2);
    if (cell > 22) for (const i of across) for (const j of down) write("0", left + i * cell, top + j * cell);
    context.globalAlpha = 1;
    const size = cell > 5 ? cell - 1 : Math.max(cell, count > 5000 ? 0.8 : 1.5);
    const [pixels, rim] = [cell <= 5 && pixelsOver(context, values.length), (cell - size) / 2];
    for (let i = 0; i < values.length; i++) {
      const [x, y] = [left + columns[i] * cell, top + rows[i] * cell];
      if (x < -cell || y < -cell || x > width || y > height) continue;
      const shade = shades?.[i] ?? i;
      if (pixels) {
        pixels.ink(colours, shade).square(x + rim, y + rim, size);
        continue;
      }
      context.fillStyle = rgb(colours, shade);
      context.fillRect(x + rim, y + rim, size, size);
      context.fillStyle = inkOn(colours, shade);
      const whole = Number.isInteger(values[i]);
      if (cell > (whole ? 12 : 22)) write(formatNumber(values[i], whole ? 15 : digits).replace(/^(−?)0\./, "$1."), x, y);
    }
    if (pixels) pixels.finish();

    // Strips along the far edges give the class or component of each row and column.
    for (let start = 0, end = 0; bands && start < count; start = end) {
      const colour = (context.fillStyle = rgb(bands, start));
      while (end < count && rgb(bands, end) === colour) end++;
      context.fillRect(left + cell * count + 2, top + start * cell, 4, (end - start) * cell + 0.5);
      context.fillRect(left + start * cell, top + cell * count + 2, (end - start) * cell + 0.5, 4);
    }

    // Names stay at the edge of the view when the matrix is zoomed past it.
    if (cell <= 5.5 || !(named || this.view.zoom > 1)) return this.highlight();
    const [nameX, nameY] = [Math.max(left, gutter), Math.max(top, gutter)];
    context.fillStyle = paper;
    context.fillRect(0, 0, nameX - 1, height);
    context.fillRect(0, 0, width, nameY - 1);
    Object.assign(context, { fillStyle: text, globalAlpha: 0.75, font: `${clamp(cell * 0.8, 7, 13)}px ${font}` });
    const name = (i) => names[order[i]].slice(0, 13);
    context.textAlign = "right";
    for (const i of down.filter((row) => top + (row + 0.5) * cell > nameY)) {
      context.fillText(name(i), nameX - 5, top + (i + 0.5) * cell, gutter - 5);
    }
    const upright = gutter <= Math.max(23, cell);
    if (!upright) context.rotate(-Math.PI / 2);
    context.textAlign = upright ? "center" : "left";
    for (const i of across.filter((column) => left + (column + 0.5) * cell > nameX)) {
      const x = left + (i + 0.5) * cell;
      upright ? context.fillText(name(i), x, nameY - 9) : context.fillText(name(i), 5 - nameY, x, gutter - 5);
    }
    this.highlight();
  }

  highlight() {
    if (!this.frame) return;
    const context = this.clear(1);
    const { hovered, selected, theme } = this.board;
    const { left, top, cell } = this.frame;
    const { order, groups, picks } = this.props;
    const placeOf = (node) => (groups ? (groups[node] ?? -1) : order.indexOf(node));
    const chosen = picks && (this.board.input(picks) ?? this.props.cell)?.map(placeOf);
    if (chosen?.every((place) => place >= 0)) {
      const grow = Math.max(0, 8 - cell) / 2;
      Object.assign(context, { strokeStyle: theme.text, lineWidth: 2 });
      context.strokeRect(left + chosen[1] * cell - grow, top + chosen[0] * cell - grow, cell + 2 * grow, cell + 2 * grow);
    }
    const nodes = hovered.length ? hovered : [selected];
    const [row, column] = [nodes[0], nodes.at(-1)].map(placeOf);
    if (row < 0 || column < 0) return;
    Object.assign(context, { fillStyle: theme.accent, globalAlpha: cell < 3 ? 0.6 : 0.16 });
    context.fillRect(left, top + row * cell, cell * order.length, Math.max(1, cell));
    context.fillRect(left + column * cell, top, Math.max(1, cell), cell * order.length);
  }

  find(event) {
    if (!event || !this.frame) return null;
    const { left, top, cell } = this.frame;
    const place = [(event.offsetY - top) / cell, (event.offsetX - left) / cell].map(Math.floor);
    return place.every((i) => i >= 0 && i < this.props.order.length) ? place : null;
  }

  pointAt(event) {
    const place = this.find(event);
    const { names, order, rows, columns, values, symbol, groups } = this.props;
    const nodes = place?.map((i) => order[i]) ?? [];
    this.board.hover(groups ? [] : [...new Set(nodes)]);
    if (!place) return this.showTooltip(null);
    const value = values[rows.findIndex((row, i) => row === place[0] && columns[i] === place[1])] ?? 0;
    this.showTooltip(event, `${symbol}[${nodes.map((node) => names[node]).join(", ")}] = ${formatNumber(value, 6)}`);
  }

  click(event) {
    const place = this.find(event);
    const { order, picks, firsts = order } = this.props;
    if (!picks) this.board.select(place && order[place[0]]);
    else if (place) this.board.steer(picks, place.map((i) => firsts[i]));
  }

  showInputs() {
    this.highlight();
  }
}

// The picture of a drawing, and what lies under the pointer.
import { clamp, formatNumber } from "./dom.js";
import { nameOf, weightOf } from "./edits.js";
import { arrowhead, circle, distanceToLine, edge, nearest, shape, write } from "./pen.js";

export class Sketch {
  // `toPixels` turns a point of the drawing into [x, y] on the canvas.
  constructor(drawing, toPixels, zoom) {
    const { nodes, edges, directed } = (this.drawing = drawing);
    this.radius = clamp((80 * zoom) / Math.sqrt(nodes.length), 5, 15);
    this.at = nodes.flatMap(toPixels);
    this.types = [...new Set(nodes.map((node) => node.type).filter(Boolean))].sort();
    const place = new Map(nodes.map(({ id }, i) => [id, i]));
    const pairs = new Set(edges.map(([a, b]) => `${a} ${b}`));
    // Two opposite arrows each step to one side.
    this.lines = edges.map(([a, b]) => {
      const [x0, y0, x1, y1] = [a, b].flatMap((id) => this.at.slice(2 * place.get(id), 2 * place.get(id) + 2));
      const length = Math.hypot(x1 - x0, y1 - y0) || 1;
      const aside = directed && pairs.has(`${b} ${a}`) ? this.radius / 3 / length : 0;
      const [dx, dy] = [(y0 - y1) * aside, (x1 - x0) * aside];
      const middle = a === b ? [x0 + 1.6 * this.radius, y0 - 1.6 * this.radius] : [(x0 + x1) / 2 + 2 * dx, (y0 + y1) / 2 + 2 * dy];
      return { at: [x0 + dx, y0 + dy, x1 + dx, y1 + dy], end: +(a !== b), middle };
    });
  }

  nodeAt(x, y) {
    return this.drawing.nodes[nearest(this.at, x, y, this.radius + 3)];
  }

  edgeAt(x, y) {
    const distances = this.lines.map(({ at: [x0, y0, x1, y1], end, middle }) => {
      if (!end) return Math.hypot(middle[0] - x, middle[1] - y) - this.radius / 2;
      return distanceToLine(x, y, x0, y0, x1, y1);
    });
    const least = Math.min(...distances);
    return least < 7 ? this.drawing.edges[distances.indexOf(least)] : undefined;
  }

  // `lit` holds the nodes and edges to pick out.
  paint(context, theme, colourOf, lit) {
    this.paintEdges(context, theme, lit);
    const { radius, at } = this;
    const { text, accent, font } = theme;
    const beneath = [];
    this.drawing.nodes.forEach((node, i) => {
      const [x, y, name] = [at[2 * i], at[2 * i + 1], nameOf(node)];
      shape(context, x, y, radius, this.types.indexOf(node.type));
      Object.assign(context, { fillStyle: colourOf(node) }).fill();
      if (node.split === "train") Object.assign(context, { strokeStyle: text, lineWidth: radius / 5 }).stroke();
      if (lit.includes(node)) circle(context, x, y, radius + 5), Object.assign(context, { strokeStyle: accent, lineWidth: 2.5 }).stroke();
      if (name.length <= 3 && radius > 7) {
        Object.assign(context, { fillStyle: "#fff", font: `600 ${Math.min(14, 1.1 * radius)}px ${font}` }).fillText(name, x, y + 0.5, 1.8 * radius);
      } else beneath.push({ words: name.length > 20 ? `${name.slice(0, 19)}…` : name, x, y: y + radius + 10, lit: lit.includes(node) });
    });
    // Long names go below their nodes, where there is room.
    const written = [];
    for (const name of beneath.toSorted((a, b) => b.lit - a.lit)) {
      const overlaps = (other) => Math.abs(other.x - name.x) < 3.6 * (other.words.length + name.words.length) && Math.abs(other.y - name.y) < 18;
      if (!written.some(overlaps)) written.push(name), write(context, theme, name.words, name.x, name.y);
    }
  }

  paintEdges(context, theme, lit) {
    const { edges, directed } = this.drawing;
    const heaviest = Math.max(...edges.map((link) => Math.abs(weightOf(link))));
    const weighted = edges.some((link) => weightOf(link) !== 1);
    edges.forEach((link, i) => {
      const { at, end } = this.lines[i];
      const colour = lit.includes(link) ? theme.accent : theme.text;
      const globalAlpha = lit.includes(link) ? 1 : clamp(4 / Math.sqrt(edges.length), 0.1, 0.45);
      const lineWidth = weighted ? 1.2 + (2.8 * Math.abs(weightOf(link))) / heaviest : 2;
      Object.assign(context, { strokeStyle: colour, fillStyle: colour, globalAlpha, lineWidth });
      context.setLineDash(weightOf(link) < 0 ? [6, 4] : []);
      context.beginPath();
      edge(context, at, 0, end, this.radius);
      context.stroke();
      context.globalAlpha = Math.min(1, 2 * globalAlpha);
      if (directed && end) arrowhead(context, at, 0, end, this.radius, this.radius);
    });
    context.setLineDash([]);
    context.globalAlpha = 1;
    edges.forEach((link, i) => {
      if (weighted && (edges.length <= 60 || lit.includes(link))) write(context, theme, formatNumber(weightOf(link)), ...this.lines[i].middle);
    });
  }
}

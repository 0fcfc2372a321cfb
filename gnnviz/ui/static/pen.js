// Shapes shared by the network view and the editor. `at` holds x, y pairs in pixels.
import { clamp } from "./dom.js";

export function circle(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

// Words with a halo of the paper's colour, so that they can be read over lines and dots.
export function write(context, { text, paper, font }, words, x, y, { type = "13px", halo = 5, opacity = 1 } = {}) {
  const { globalAlpha } = context;
  Object.assign(context, { font: `${type} ${font}`, strokeStyle: paper, lineWidth: halo, lineJoin: "round", fillStyle: text });
  context.strokeText(words, x, y);
  Object.assign(context, { globalAlpha: globalAlpha * opacity }).fillText(words, x, y);
  context.globalAlpha = globalAlpha;
}

// Corners, and the turn of the first one, for each node type after the first. shapes.css has the same for legends.
const POLYGONS = [[4, 1 / 8], [3, -1 / 4], [4, 0], [3, 1 / 4], [5, -1 / 4], [6, 0]];
export const SHAPES = POLYGONS.length + 1;

// The outline of a node of this type. Every shape has nearly the area of the circle.
export function shape(context, x, y, radius, type = 0) {
  if (type < 0 || type % SHAPES === 0) return circle(context, x, y, radius);
  const [corners, turn] = POLYGONS[(type % SHAPES) - 1];
  const reach = 0.96 * radius * Math.sqrt((2 * Math.PI) / corners / Math.sin((2 * Math.PI) / corners));
  context.beginPath();
  for (let i = 0; i < corners; i++) {
    const angle = 2 * Math.PI * (turn + i / corners);
    context.lineTo(x + reach * Math.cos(angle), y + reach * Math.sin(angle));
  }
  context.closePath();
}

export function shapeLegend(names = []) {
  const entries = names.slice(0, SHAPES).map((name, type) => ({ label: name.slice(0, 30), mark: `shape shape-${type}` }));
  return names.length > SHAPES ? [...entries, { label: `${names.length} types: shapes repeat`, mark: "none" }] : entries;
}

// Adds to the current path a line from a share `from` of the way to the end, or a loop.
export function edge(context, at, source, target, radius, from = 0) {
  const [x0, y0, x1, y1] = [at[2 * source], at[2 * source + 1], at[2 * target], at[2 * target + 1]];
  if (source === target) {
    context.moveTo(x0 + 1.7 * radius, y0 - radius);
    context.arc(x0 + radius, y0 - radius, 0.7 * radius, 0, 2 * Math.PI);
  } else {
    context.moveTo(x0 + from * (x1 - x0), y0 + from * (y1 - y0));
    context.lineTo(x1, y1);
  }
}

export function arrowhead(context, at, source, target, radius, length = Math.min(10, 3 + radius)) {
  const [x, y] = [at[2 * target], at[2 * target + 1]];
  const angle = Math.atan2(at[2 * source + 1] - y, at[2 * source] - x);
  const [tipX, tipY] = [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
  context.beginPath();
  context.moveTo(tipX, tipY);
  for (const side of [-0.4, 0.4]) {
    context.lineTo(tipX + length * Math.cos(angle + side), tipY + length * Math.sin(angle + side));
  }
  context.fill();
}

export function nearest(at, x, y, reach) {
  let best = null;
  for (let i = 0; i < at.length / 2; i++) {
    const distance = Math.hypot(at[2 * i] - x, at[2 * i + 1] - y);
    if (distance < reach) [best, reach] = [i, distance];
  }
  return best;
}

// From a point to the line between two others.
export function distanceToLine(x, y, x0, y0, x1, y1) {
  const along = clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1), 0, 1);
  return Math.hypot(x0 + along * (x1 - x0) - x, y0 + along * (y1 - y0) - y);
}

// Its two ends.
export function nearestEdge(at, edges, x, y, reach) {
  let best = null;
  for (let i = 0; i < edges.length; i += 2) {
    const [from, to] = [edges[i], edges[i + 1]];
    const distance = distanceToLine(x, y, at[2 * from], at[2 * from + 1], at[2 * to], at[2 * to + 1]);
    if (distance < reach && from !== to) [best, reach] = [[from, to], distance];
  }
  return best;
}

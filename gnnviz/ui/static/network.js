// Points, with or without edges: a graph or an embedding.
import { clamp, formatNumber, inkOn, isNewTo, rgb } from "./dom.js";
import { arrowhead, circle, edge, nearest, shape, shapeLegend, write } from "./pen.js";
import { pixelsOver } from "./pixels.js";
import { Surface } from "./surface.js";

const [EDGES, NODES, HIGHLIGHT] = [0, 1, 2];
const [RING, CROSS, BADGE] = [1, 2, 4];
// Nodes up to this radius are plain dots.
const TINY = 3.5;
const SMALLEST_NAMED = 7.5;

export class Network extends Surface {
  constructor(board, id) {
    super(board, id, 3);
  }

  // Many reruns, such as for a change of pace, leave the picture as it is.
  replace(props) {
    const { selected, frame, spec } = this.board;
    const isSame = !isNewTo(this.element, selected, frame, spec.inputs) && JSON.stringify(props) === JSON.stringify(this.props);
    if (!isSame) super.replace(props);
  }

  update(props) {
    const { scene } = { ...this.props, ...props };
    if (scene.key !== this.sceneKey) {
      [this.sceneKey, this.points] = [scene.key, null];
      this.moveTo(1, 0, 0);
    }
    if (scene.portion !== this.portion) this.points = null; // other nodes: nothing to glide from
    this.portion = scene.portion;
    if (props.xy) this.glide = { from: this.points?.length === props.xy.length ? this.points : props.xy, start: performance.now() };
    super.update(props);
  }

  // Shapes and dashes belong to the graph, whatever a view colours it by.
  showLegend(entries) {
    const { typeNames, negative, leftOut } = this.props.scene;
    const dashes = negative && !this.props.strokes ? [{ label: "Negative weight", mark: "dashed" }] : [];
    super.showLegend([...entries, ...shapeLegend(typeNames), ...dashes, ...(leftOut ? [{ label: leftOut, mark: "left-out" }] : [])]);
  }

  // Points glide to each new position. A crowd does so in fewer steps.
  advance() {
    const { xy, scene } = this.props;
    const glideMs = this.board.glideMs ?? this.props.glideMs ?? 0;
    if (!xy) return (this.points = scene.xy ?? new Float32Array());
    const { from, start } = this.glide;
    const share = from === xy || xy.length > 12000 ? 1 : Math.min(1, (performance.now() - start + 16) / glideMs);
    this.points = share < 1 ? xy.map((to, i) => from[i] + share * (to - from[i])) : xy;
    clearTimeout(this.nextStep);
    if (share < 1) this.nextStep = setTimeout(() => this.invalidate(), xy.length / 150);
  }

  place() {
    const { points, view } = this;
    const { scene } = this.props;
    const [width, height] = [this.body.clientWidth, this.body.clientHeight];
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    (scene.bounds ?? points).forEach((value, i) => {
      box[i % 2] = Math.min(box[i % 2], value);
      box[2 + (i % 2)] = Math.max(box[2 + (i % 2)], value);
    });
    const room = Math.sqrt((width * height) / (points.length / 2));
    const radius = clamp(room * (scene.edges ? 0.15 : 0.12) * (scene.dotSize ?? (scene.longNames ? 0.75 : 1)), 1.1, scene.edges ? 15 : scene.degrees ? 9 : 8) + (room < 30 ? 0.6 : 0);
    const margin = 3.6 * radius + 14;
    let across = (width - margin - (scene.longNames ? 60 : 0)) / (box[2] - box[0] || 1e-9);
    let down = (height - margin - (scene.longNames ? 16 : 0)) / (box[3] - box[1] || 1e-9);
    const widest = Math.min(across, down) * scene.stretch;
    [across, down] = [Math.min(across, widest), Math.min(down, widest)];
    this.radius = Math.min(17, radius * view.zoom ** 0.5);
    this.at = points.map((value, i) =>
      i % 2
        ? (height / 2 - (value - (box[1] + box[3]) / 2) * down) * view.zoom + view.y
        : (width / 2 + (value - (box[0] + box[2]) / 2) * across) * view.zoom + view.x,
    );
    if (this.radius > SMALLEST_NAMED && scene.edges?.length) this.radius = clamp(0.36 * this.meanEdgeLength(), SMALLEST_NAMED, this.radius);
    this.visible = [];
    for (let i = 0; i < points.length / 2; i++) {
      const [x, y] = [this.at[2 * i], this.at[2 * i + 1]];
      if (x > -20 && y > -20 && x < width + 20 && y < height + 20) this.visible.push(i);
    }
    return [scene.key, scene.portion, width, height, view.zoom, view.x, view.y, this.board.theme.text, !!this.props.strokes?.half];
  }

  // A long, flat graph fills little of its panel, and nodes sized for the panel would hide its edges.
  meanEdgeLength() {
    const [{ at }, { edges }] = [this, this.props.scene];
    const lengthAt = (i) => Math.hypot(at[2 * edges[i]] - at[2 * edges[i ^ 1]], at[2 * edges[i] + 1] - at[2 * edges[i ^ 1] + 1]);
    return edges.reduce((sum, _, i) => sum + lengthAt(i), 0) / edges.length;
  }

  draw() {
    this.advance();
    const picture = String(this.place());
    if (picture !== this.edgesDrawnFor) this.drawEdges(this.clear(EDGES));
    this.edgesDrawnFor = picture;
    const context = this.clear(NODES);
    if (this.props.strokes) this.drawStrokes(context, this.props.strokes);
    if (this.props.colours) this.drawNodes(context, this.visible), this.drawNames(context, this.visible);
    this.highlight();
  }

  drawEdges(context) {
    const { edges, widths, negative, directed } = this.props.scene;
    if (!edges || this.props.strokes?.half) return;
    const count = edges.length / 2;
    context.strokeStyle = context.fillStyle = this.board.theme.text;
    context.globalAlpha = clamp((7 * this.view.zoom ** 0.5) / Math.sqrt(count), 0.04, 0.32) * (this.props.scene.leftOut && count > 2000 ? 0.6 : 1);
    // Lines under a pixel wide are quick to stroke together, and still add up where they cross. Wider ones are neither.
    const together = !widths && !negative && count > 400 && context.getTransform?.().a <= 1.25 ? 64 : 1;
    for (let i = 0; i < count; i += together) {
      context.lineWidth = widths ? 0.7 + 4 * widths[i] : count > 400 ? 0.8 : 1.3;
      if (negative) context.setLineDash(negative[i] ? [5, 4] : []);
      context.beginPath();
      for (let j = i; j < Math.min(count, i + together); j++) edge(context, this.at, edges[2 * j], edges[2 * j + 1], this.radius);
      context.stroke();
    }
    context.setLineDash([]);
    context.globalAlpha = clamp(this.at.length / count, 0.06, 0.55); // fainter where many arrows meet
    for (let i = 0; directed && this.radius > 3 && i < count; i++) {
      if (edges[2 * i] !== edges[2 * i + 1]) arrowhead(context, this.at, edges[2 * i], edges[2 * i + 1], this.radius);
    }
  }

  // Coloured edges. With `half`, each is drawn on the half next to its target, so both directions show.
  drawStrokes(context, { edges, colours, widths, half }, chosen) {
    const { at, radius } = this;
    if (this.props.scene.leftOut && !half && edges.length > 3000) context.globalAlpha = 0.4; // or they would be one blot
    const pixels = radius <= TINY && !chosen && pixelsOver(context, edges.length / 2);
    const from = half ? 0.5 : 0;
    for (let i = 0; i < edges.length / 2; i++) {
      const [source, target] = [edges[2 * i], edges[2 * i + 1]];
      if ((chosen && !chosen(source, target)) || (source === target && radius < 4)) continue;
      const lineWidth = Math.max(0.7, widths[i] * radius * (source === target ? 0.5 : 1));
      if (pixels) {
        const [x0, y0, x1, y1] = [at[2 * source], at[2 * source + 1], at[2 * target], at[2 * target + 1]];
        pixels.ink(colours, i).line(x0 + from * (x1 - x0), y0 + from * (y1 - y0), x1, y1, lineWidth);
      } else {
        Object.assign(context, { strokeStyle: rgb(colours, i), lineWidth }).beginPath();
        edge(context, at, source, target, radius, from);
        context.stroke();
      }
    }
    if (pixels) pixels.finish();
    context.globalAlpha = 1;
  }

  drawNodes(context, nodes) {
    const { at, radius } = this;
    const { colours, marks, scene } = this.props;
    const { paper, text } = this.board.theme;
    Object.assign(context, { strokeStyle: paper, lineWidth: radius / 7 });
    const pixels = radius <= TINY && !scene.types && pixelsOver(context, nodes.length);
    if (pixels) nodes.forEach((i) => pixels.ink(colours, i).dot(at[2 * i], at[2 * i + 1], radius)), pixels.finish();
    for (const i of pixels ? [] : nodes) {
      context.fillStyle = rgb(colours, i);
      shape(context, at[2 * i], at[2 * i + 1], radius, scene.types?.[i]);
      context.fill();
      if (radius > TINY) context.stroke();
    }
    Object.assign(context, { strokeStyle: text, lineWidth: clamp(radius / 3.2, 0.5, 2.2) });
    const lastBadge = this.body.clientWidth - 10; // or the panel's edge would cut it
    for (const i of marks ? nodes : []) {
      if (marks[i] & RING) circle(context, at[2 * i], at[2 * i + 1], radius * 1.1), context.stroke();
      if (!(marks[i] & (CROSS | BADGE))) continue;
      const badge = marks[i] & BADGE;
      const offset = badge ? radius + 7 : radius > 7 ? 0.85 * radius : 0;
      const x = Math.min(at[2 * i] + offset, badge ? lastBadge : Infinity);
      const [y, arm] = [at[2 * i + 1] - offset, badge ? 5 : Math.min(4, 0.7 * radius)];
      if (badge) context.lineWidth = 2.5;
      context.beginPath();
      for (const side of [-arm, arm]) context.moveTo(x - arm, y - side), context.lineTo(x + arm, y + side);
      context.stroke();
    }
  }

  // Short names go inside their nodes; long ones go below, best connected first, where there is room.
  drawNames(context, nodes) {
    const { at, radius } = this;
    const { scene, colours } = this.props;
    if (!scene.degrees || !scene.linked || nodes.length > 160) return;
    const { theme } = this.board;
    const inside = !scene.longNames && radius > 7;
    if (!inside && !scene.longNames && this.view.zoom < 2) return;
    context.font = inside ? `600 ${Math.min(14, radius * 1.1)}px ${theme.font}` : `12px ${theme.font}`;
    const taken = [];
    for (const i of [...nodes].sort((a, b) => scene.degrees[b] - scene.degrees[a])) {
      const name = scene.names[i].length > 24 ? `${scene.names[i].slice(0, 23)}…` : scene.names[i];
      const [x, y] = [at[2 * i], at[2 * i + 1] + (inside ? 0.5 : radius + 8)];
      const half = context.measureText(name).width / 2 + 6;
      const covers = (other) => other > i && Math.hypot(at[2 * other] - x, at[2 * other + 1] - y) < 1.5 * radius;
      if (inside && !scene.edges && nodes.some(covers)) continue;
      if (inside) {
        context.fillStyle = inkOn(colours, i);
        context.fillText(name, x, y, 1.8 * radius);
      } else if (!taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 20)) {
        taken.push({ x, y, half });
        write(context, theme, name, x, y, { type: "12px", halo: 3 });
      }
    }
  }

  // A hovered node is shown with its neighbours over a veil; the selected one wears a ring.
  highlight() {
    const { scene, strokes, colours } = this.props;
    if (!this.at || !colours || this.at.length !== this.points?.length) return;
    const context = this.clear(HIGHLIGHT);
    const { hovered, selected, theme } = this.board;
    const local = (node) => (!scene.linked || node === null ? -1 : scene.ids ? scene.ids.indexOf(node) : node);
    const focus = hovered.map(local).filter((i) => i >= 0);
    if (focus.length && scene.edges) {
      Object.assign(context, { fillStyle: theme.paper, globalAlpha: 0.6 }).fillRect(0, 0, 1e4, 1e4);
      Object.assign(context, { strokeStyle: theme.text, lineWidth: 1.6, globalAlpha: strokes?.half ? 0.25 : 0.8 });
      const shown = new Set(focus);
      context.beginPath();
      for (let i = 0; i < scene.edges.length; i += 2) {
        if (scene.edges[i] !== focus[0] && scene.edges[i + 1] !== focus[0]) continue;
        const ends = [scene.edges[i], scene.edges[i + 1]];
        if (!focus.every((node) => ends.includes(node))) continue;
        edge(context, this.at, ...ends, this.radius);
        ends.forEach((node) => shown.add(node));
      }
      context.stroke();
      context.globalAlpha = 1;
      if (strokes?.half) this.drawStrokes(context, strokes, (_, target) => target === focus[0]);
      this.drawNodes(context, shown);
      this.drawNames(context, [...shown]);
    }
    // Among a sample, the chosen node's edges would be lost.
    if (scene.leftOut && scene.edges && !strokes && !focus.length) {
      const [{ edges }, centre] = [scene, local(selected)];
      Object.assign(context, { strokeStyle: theme.accent, lineWidth: 1, globalAlpha: 0.7 }).beginPath();
      edges.forEach((node, i) => node === centre && edge(context, this.at, centre, edges[i ^ 1], this.radius));
      context.stroke();
      context.globalAlpha = 1;
    }
    for (const i of [local(selected), ...focus].filter((node) => node >= 0)) {
      circle(context, this.at[2 * i], this.at[2 * i + 1], this.radius + 4);
      Object.assign(context, { strokeStyle: theme.paper, lineWidth: 5 }).stroke();
      Object.assign(context, { strokeStyle: theme.accent, lineWidth: 2.5 }).stroke();
    }
  }

  // The number in the whole graph of the node drawn at place `i`.
  idOf(i) {
    return this.props.scene.ids?.[i] ?? i;
  }

  find(event) {
    const i = event && this.at ? nearest(this.at, event.offsetX, event.offsetY, this.radius + 5) : null;
    return [i, i === null || !this.props.scene.linked ? null : this.idOf(i)];
  }

  pointAt(event) {
    const [i, node] = this.find(event);
    this.top.style.cursor = node === null ? "" : "pointer";
    this.board.hover(node === null ? [] : [node]);
    if (i === null) return this.showTooltip(null);
    const lines = (this.props.details ?? []).map(
      ({ label, values, words }) => `${label}: ${words ? words.at(values[i]) : formatNumber(values[i])}`,
    );
    const { names, types, typeNames } = this.props.scene;
    this.showTooltip(event, names[i], types?.[i] >= 0 ? [`Type: ${typeNames[types[i]]}`, ...lines] : lines);
  }

  click(event) {
    if (this.props.scene.linked) this.board.select(this.find(event)[1]);
  }
}

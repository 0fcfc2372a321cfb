// A canvas and tables for drawing a graph. Every change is reported to Python as the whole drawing.
import { add, addButton, clamp } from "./dom.js";
import * as edits from "./edits.js";
import { history, same } from "./history.js";
import { Palette } from "./palette.js";
import { edge, shapeLegend } from "./pen.js";
import { Reporter } from "./reporter.js";
import { Sheet } from "./sheet.js";
import { Sketch } from "./sketch.js";
import { Surface } from "./surface.js";
import { edgeRows, matrixRows, nodeRows } from "./tables.js";

const TOOLS = {
  Draw: "Click to add a node, drag from one to connect, click a node or an edge to edit it. Shift-drag moves.",
  Move: "Drag a node to move it, or the background to pan. Scroll to zoom.",
  Class: "Pick a class, then click or sweep over nodes to paint them.",
  Training: "Click or sweep over the nodes whose class a model may see. The rest validate and test.",
  Delete: "Click a node or an edge to delete it. With any tool, a right-click does the same.",
};
const TABLES = ["Nodes", "Edges", "Matrix"];

export class Editor extends Surface {
  widestZoom = 0.1;
  deepestZoom = 10;
  tool = "Draw";
  typed = ["", ""];
  keepInView = true;

  constructor(board, id) {
    super(board, id, 1);
    this.element.classList.add("editor");
    const bar = add(this.body, "div", "toolbar");
    this.tools = Object.keys(TOOLS).map((tool) => addButton(bar, tool, tool, () => this.set({ tool, picked: null })));
    add(bar, "span", "gap");
    this.arrows = addButton(bar, "Directed", "Directed", () => this.edit((now) => edits.setDirected(now, !now.directed)));
    add(bar, "span", "gap");
    this.undo = addButton(bar, "Undo", "Undo", () => this.travel(history.past, history.future));
    this.redo = addButton(bar, "Redo", "Redo", () => this.travel(history.future, history.past));
    this.wipe = addButton(bar, "Clear", "Clear", () => this.edit(() => edits.filled({ nodes: [], edges: [] })));
    this.palette = new Palette(this);
    this.dock = add(this.body, "div", "dock");
    this.message = Object.assign(add(this.dock, "p", "message"), { role: "alert" });
    const tabs = add(this.dock, "div", "toolbar");
    add(tabs, "span", "caption", "Edit as a table");
    this.tabs = TABLES.map((table) => addButton(tabs, table, `${table} table`, () => this.openTable(table)));
    add(tabs, "span", "gap");
    tabs.append(this.home);
    this.sheet = new Sheet(this.dock);
    this.reporter = new Reporter(board);
    this.element.onpointerleave = () => this.reporter.flush(); // before a click elsewhere leaves the page
    Object.assign(this.top, { tabIndex: -1, oncontextmenu: (event) => event.preventDefault() });
    this.top.ondblclick = () => this.picked && this.sheet.focus(1, this.picked.ends ? 2 : 0);
    document.addEventListener("keydown", (this.onKey = (event) => this.shortcut(event)));
  }

  remove() {
    document.removeEventListener("keydown", this.onKey);
    this.reporter.close();
    super.remove();
  }

  get drawing() {
    return history.now;
  }

  // Python's copy may lag behind quick clicks, so it is taken only when Python says that it changed it.
  update(props) {
    if (props.nonce) this.reporter.answered();
    if (props.revision && props.revision !== history.revision) {
      const drawing = edits.filled(props.drawing);
      history.now ??= props.replaced && edits.filled(props.replaced);
      props.refused ? history.rewind(drawing) : history.advance(drawing);
      [history.revision, this.message.textContent] = [props.revision, props.message];
      [this.keepInView, this.reporter.waiting] = [true, null];
    } else if (!this.opened && !same(edits.filled(props.drawing), this.drawing)) this.publish(); // left before it was sent
    this.opened = true;
    Object.assign(this.props, props);
    this.refresh();
  }

  set(state) {
    Object.assign(this, state);
    this.refresh();
  }

  refresh() {
    const { drawing, tool, table } = this;
    this.tools.forEach((button) => (button.ariaPressed = button.textContent === tool));
    this.tabs.forEach((button) => (button.ariaPressed = button.textContent === table));
    this.arrows.ariaPressed = drawing.directed;
    [this.undo.disabled, this.redo.disabled, this.wipe.disabled] = [!history.past.length, !history.future.length, !drawing.nodes.length];
    if (this.tabled !== drawing || this.tabledAs !== JSON.stringify([table, this.picked])) this.showSheet();
    this.palette.show(tool === "Class");
    const used = drawing.classes.filter((name) => drawing.nodes.some((node) => node.label === name));
    const legend = [
      ...used.slice(0, 8).map((label) => ({ label: label.slice(0, 20), colour: this.palette.colourOf(label) })),
      ...(drawing.nodes.some((node) => node.split === "train") ? [{ label: "Training node", mark: "ring" }] : []),
      ...shapeLegend(this.sketch().types),
    ];
    const counts = { label: `Nodes: ${drawing.nodes.length}, edges: ${drawing.edges.length}`, mark: "count" };
    super.update({ note: TOOLS[tool], legend: [counts, ...legend], empty: drawing.nodes.length ? "" : "Click anywhere to add a node" });
  }

  // What is picked, as it is in the drawing now.
  get subject() {
    const { picked, drawing } = this;
    return picked?.ends ? edits.findEdge(drawing, ...picked.ends) ?? edits.findEdge(drawing, ...picked.ends.toReversed()) : edits.nodeById(drawing, picked?.id);
  }

  showSheet() {
    const { drawing, subject } = this;
    const table = subject ? (Array.isArray(subject) ? "Edges" : "Nodes") : this.table;
    const rows = { Nodes: nodeRows, Edges: edgeRows, Matrix: matrixRows }[table];
    [this.tabled, this.tabledAs] = [drawing, JSON.stringify([this.table, this.picked])];
    const edit = (change) => ((this.keepInView = !subject), this.edit(change));
    this.sheet.show(rows?.(drawing, edit, subject, this.typed) ?? [], subject ? "" : `whole ${table?.toLowerCase()}`);
  }

  openTable(table) {
    this.message.textContent = "";
    this.set({ table: table === this.table ? null : table, picked: null, keepInView: true });
    if (!this.table) this.fit();
  }

  // A RangeError is a refusal to show to the user.
  edit(change) {
    this.message.textContent = "";
    try {
      if (history.advance(edits.checked(change(this.drawing), this.props.limits))) this.publish();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.message.textContent = error.message;
    }
    this.set({ tabled: null });
  }

  publish() {
    this.board.hover([]);
    this.reporter.report(this.drawing);
  }

  travel(from, to) {
    history.travel(from, to);
    this.publish();
    this.message.textContent = "";
    this.set({ keepInView: true });
  }

  shortcut(event) {
    const { target, key } = event;
    const ours = this.element.contains(target);
    if (target.typing || (target.value && !target.closest(".sheet")) || (!ours && target.closest("input, textarea, [role=dialog]"))) return;
    if ((event.ctrlKey || event.metaKey) && /^[zy]$/i.test(key)) {
      event.preventDefault();
      (event.shiftKey || /y/i.test(key) ? this.redo : this.undo).click();
    } else if (key === "Escape") this.set({ picked: null });
    else if (/^(Delete|Backspace)$/.test(key) && target === this.top) this.erase(this.subject);
  }

  erase(thing) {
    if (!thing) return;
    this.picked = null;
    this.edit((now) => (Array.isArray(thing) ? edits.setEdge(now, thing[0], thing[1], 0) : edits.removeNode(now, thing.id)));
  }

  // Drawings are measured from the centre of the canvas, with y upward.
  pointOf({ offsetX, offsetY }) {
    const { zoom, x, y } = this.view;
    return { x: Math.round((offsetX - x) / zoom - this.body.clientWidth / 2), y: Math.round(this.body.clientHeight / 2 - (offsetY - y) / zoom) };
  }

  pixelsOf = (point) => {
    const { zoom, x, y } = this.view;
    return [(this.body.clientWidth / 2 + point.x) * zoom + x, (this.body.clientHeight / 2 - point.y) * zoom + y];
  };

  sketch(drawing = this.drawing) {
    return new Sketch(drawing, this.pixelsOf, this.view.zoom);
  }

  thingAt({ offsetX, offsetY }) {
    const sketch = this.sketch();
    const node = sketch.nodeAt(offsetX, offsetY);
    return { node, link: node ? undefined : sketch.edgeAt(offsetX, offsetY) };
  }

  // The part of the canvas that neither the toolbar nor an open table covers.
  get room() {
    return { left: 18, right: this.body.clientWidth - 18, top: 40 + this.palette.element.offsetHeight, bottom: this.body.clientHeight - (this.table ? this.sheet.element.offsetHeight + 40 : 18) };
  }

  allInView() {
    const { left, right, top, bottom } = this.room;
    return this.drawing.nodes.map(this.pixelsOf).every(([x, y]) => x >= left && x <= right && y >= top && y <= bottom);
  }

  fit() {
    super.fit();
    if (this.allInView()) return;
    const { left, right, top, bottom } = this.room;
    const pixels = this.drawing.nodes.map(this.pixelsOf);
    const [[x0, x1], [y0, y1]] = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...pixels.map((point) => point[axis]))));
    const zoom = clamp(Math.min((right - left - 50) / (x1 - x0), (bottom - top - 50) / (y1 - y0)), 1e-15, 1);
    this.moveTo(zoom, (left + right - zoom * (x0 + x1)) / 2, (top + bottom - zoom * (y0 + y1)) / 2);
  }

  // A gesture builds `press.result`, which is shown at once and becomes one step of the history when it ends.
  pressed(event) {
    this.top.focus({ preventScroll: true });
    const { node } = this.thingAt(event);
    const gesture = event.button ? "Delete" : event.shiftKey ? "Move" : this.tool;
    Object.assign(this.press, { node, gesture, split: node?.split === "train" ? "" : "train" });
    if (gesture === "Class" || gesture === "Training") this.paintAt(event, this.press);
  }

  paintAt(event, press) {
    const { node } = this.thingAt(event);
    if (!node) return;
    const [now, label] = [press.result ?? this.drawing, this.palette.label];
    press.result = press.gesture === "Class" ? edits.changeNode(this.palette.withBrush(now), node.id, { label }) : edits.changeNode(now, node.id, { split: press.split });
    this.invalidate();
  }

  click(event, { gesture, result }) {
    const { node, link } = this.thingAt(event);
    if (result) this.edit(() => result);
    else if (gesture === "Delete") this.erase(node ?? link);
    else if (gesture === "Class" || gesture === "Training") return;
    else if (node || link) this.set({ picked: node ? { id: node.id } : { ends: link.slice(0, 2) }, table: null });
    else if (this.subject) this.set({ picked: null });
    else if (gesture === "Draw") (this.picked = null), this.edit((now) => edits.addNode(now, this.pointOf(event)));
  }

  drag(event, press) {
    const { node, gesture } = press;
    if (gesture === "Class" || gesture === "Training") return this.paintAt(event, press);
    if (!node || gesture === "Delete") return super.drag(event, press);
    if (gesture === "Move") press.result = edits.changeNode(this.drawing, node.id, this.pointOf(event));
    else press.to = this.pointOf(event);
    this.pointAt(event);
    this.invalidate();
  }

  drop(event, { node, result, to }) {
    const { node: target } = this.thingAt(event);
    const inside = event.offsetX > 0 && event.offsetY > 0 && event.offsetX < this.body.clientWidth && event.offsetY < this.body.clientHeight;
    this.invalidate();
    if (result) return (this.keepInView = !inside), this.edit(() => result);
    if (!to || !inside || target === node || (target && edits.findEdge(this.drawing, node.id, target.id))) return;
    this.edit((now) => {
      const next = target ? now : edits.addNode(now, to);
      return edits.setEdge(next, node.id, (target ?? next.nodes.at(-1)).id);
    });
  }

  pointAt(event) {
    const { node, link } = event ? this.thingAt(event) : {};
    this.top.style.cursor = this.tool === "Move" ? (node ? "move" : "") : node || link ? "pointer" : "crosshair";
    const ids = node ? [node.id] : (link?.slice(0, 2) ?? []);
    this.board.hover(ids.map((id) => this.drawing.nodes.findIndex((other) => other.id === id)));
  }

  highlight() {
    this.invalidate();
  }

  draw() {
    if (this.keepInView && !this.allInView()) this.fit();
    this.keepInView = false;
    const { node, result, to } = this.press ?? {};
    const drawing = result ?? this.drawing;
    const hovered = this.board.hovered.map((i) => drawing.nodes[i]);
    const lit = [this.subject, hovered.length === 2 ? edits.findEdge(drawing, hovered[0]?.id, hovered[1]?.id) : hovered[0]];
    const context = this.clear(0);
    if (to) {
      context.beginPath();
      edge(context, [node, to].flatMap(this.pixelsOf), 0, 1);
      Object.assign(context, { strokeStyle: this.board.theme.accent, lineWidth: 2 }).stroke();
    }
    const painted = drawing.nodes.some(({ label }) => label) || this.tool === "Class";
    const colourOf = ({ label }) => (painted ? this.palette.colourOf(label) : this.props.palette[0]);
    this.sketch(drawing).paint(context, this.board.theme, colourOf, lit);
  }
}

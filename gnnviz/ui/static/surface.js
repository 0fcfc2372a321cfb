// A panel of stacked canvases with zoom, pan and a tooltip.
import { add, addButton, clamp } from "./dom.js";
import { Panel } from "./panel.js";

export class Surface extends Panel {
  view = { zoom: 1, x: 0, y: 0 };
  widestZoom = 0.5;
  deepestZoom = 200;

  constructor(board, id, layers) {
    super(board, id, "surface");
    this.layers = Array.from({ length: layers }, () => add(this.body, "canvas"));
    this.tooltip = add(this.body, "div", "tooltip");
    this.home = addButton(this.body, "Fit", "Show everything", () => this.fit());
    Object.assign(this.home, { className: "home", hidden: true });
    const top = (this.top = this.layers.at(-1));
    top.role = "img";
    top.onpointerleave = () => this.pointAt(null);
    top.onpointerdown = (event) => {
      top.setPointerCapture(event.pointerId);
      this.press = { x: event.offsetX, y: event.offsetY, view: this.view, dragged: false };
      this.pressed?.(event);
    };
    top.onpointermove = (event) => {
      const { press } = this;
      if (!press) return this.pointAt(event);
      press.dragged ||= Math.hypot(event.offsetX - press.x, event.offsetY - press.y) > 4;
      if (press.dragged) this.drag(event, press);
    };
    top.onpointerup = (event) => {
      const { press } = this;
      this.press = null;
      if (press) press.dragged ? this.drop?.(event, press) : this.click(event, press);
    };
    top.onwheel = (event) => {
      event.preventDefault();
      const { zoom, x, y } = this.view;
      const by = clamp(zoom * Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), this.widestZoom, this.deepestZoom) / zoom;
      this.moveTo(zoom * by, event.offsetX - (event.offsetX - x) * by, event.offsetY - (event.offsetY - y) * by);
    };
  }

  drag(event, { x, y, view }) {
    this.moveTo(view.zoom, view.x + event.offsetX - x, view.y + event.offsetY - y);
  }

  fit() {
    this.moveTo(1, 0, 0);
  }

  moveTo(zoom, x, y) {
    this.view = { zoom, x, y };
    this.home.hidden = zoom === 1 && !x && !y;
    this.showTooltip(null);
    this.invalidate();
  }

  // A cleared context that measures in CSS pixels.
  clear(layer) {
    const canvas = this.layers[layer];
    const [width, height] = [this.body.clientWidth, this.body.clientHeight];
    const enlarged = Math.round((100 * this.body.getBoundingClientRect().width) / this.body.offsetWidth) / 100 || 1; // in presentation mode
    const ratio = devicePixelRatio * enlarged;
    const [across, down] = [width, height].map((length) => Math.round(length * ratio));
    if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
    this.top.ariaLabel = this.props.title;
    const context = canvas.getContext("2d");
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, width, height);
    return Object.assign(context, { globalAlpha: 1, textAlign: "center", textBaseline: "middle", lineCap: "butt" });
  }

  showTooltip(event, heading, lines = []) {
    const { tooltip, body } = this;
    tooltip.replaceChildren();
    if (!event) return;
    add(tooltip, "strong", "", heading);
    lines.forEach((line) => add(tooltip, "div", "", line));
    tooltip.style.left = `${clamp(event.offsetX + 14, 0, body.clientWidth - tooltip.offsetWidth)}px`;
    const below = event.offsetY + 16 + tooltip.offsetHeight < body.clientHeight;
    tooltip.style.top = `${below ? event.offsetY + 16 : event.offsetY - 10 - tooltip.offsetHeight}px`;
  }
}

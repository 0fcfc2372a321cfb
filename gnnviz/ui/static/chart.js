// A Plotly figure that is updated in place, so that it neither flickers nor loses its zoom.
import { add } from "./dom.js";
import { Panel } from "./panel.js";

let plotly;
const loadPlotly = () =>
  (plotly ??= new Promise((resolve, reject) => {
    const src = new URL("../plotly.min.js", import.meta.url);
    Object.assign(add(document.head, "script"), { src, onload: () => resolve(window.Plotly), onerror: reject });
  }));

const whenFree = (task) => window.scheduler?.postTask(task, { priority: "background" }) ?? setTimeout(task); // Safari has no scheduler

// Plotly's first chart of a kind takes it several times as long as the next.
export async function rehearse() {
  const Plotly = await loadPlotly();
  for (const type of ["scatter", "bar"]) {
    await new Promise(whenFree);
    const stage = document.createElement("div");
    Plotly.purge(await Plotly.react(stage, [{ type, y: Float64Array.of(1, 2) }], { xaxis: { title: { text: type } } }));
  }
}

export class Chart extends Panel {
  constructor(board, id) {
    super(board, id);
    this.plot = add(this.body, "div", "plot");
    this.cursor = add(this.body, "div", "cursor");
    this.plot.onclick = () => {
      const { picksFrame, picks, firstFrame = 0 } = this.props;
      if (this.pointed === undefined) return;
      if (picksFrame) board.goTo(this.pointed - firstFrame);
      else if (picks) board.steer(picks, this.pointed);
    };
  }

  async draw() {
    this.Plotly = await loadPlotly();
    // Plotly is slow, so the controls and the frame with the pictures go to the screen first.
    if (this.props.figure && !this.plot.on) await new Promise(whenFree), await new Promise(requestAnimationFrame);
    if (this.props.figure !== this.figure) await new Promise(whenFree);
    if (!this.element.isConnected) return;
    const { figure } = this.props;
    const { text, grid, paper, font } = this.board.theme;
    const [width, height] = [this.body.clientWidth, this.body.clientHeight];
    this.plot.hidden = !figure;
    if (figure !== this.figure) [this.figure, this.content] = [figure, JSON.stringify(figure)];
    const look = String([width, height, text, this.content]);
    if (!figure || !width || look === this.look) return this.placeCursor();
    this.look = look;
    const axis = { gridcolor: grid, zeroline: false, zerolinecolor: grid, zerolinewidth: 2, title: { standoff: 4, font: { size: 12 } } };
    const layout = {
      template: { layout: { xaxis: { ...axis, showgrid: false }, yaxis: axis } },
      font: { color: text, family: font, size: 11 },
      hoverlabel: { bgcolor: paper, bordercolor: grid, font: { color: text } },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      width,
      height,
      ...structuredClone(figure.layout),
    };
    const isNew = !this.plot.on;
    await this.Plotly.react(this.plot, figure.data, layout, { displayModeBar: false, showTips: false });
    if (isNew) this.plot.on("plotly_hover", ({ points }) => (this.pointed = points[0].x));
    if (isNew) this.plot.on("plotly_relayout", () => this.placeCursor());
    this.placeCursor();
  }

  // The rectangle inside the axes.
  area() {
    const element = this.props.figure && this.plot.querySelector(".nsewdrag");
    return element && Object.fromEntries(["x", "y", "width", "height"].map((name) => [name, Number(element.getAttribute(name))]));
  }

  // An element over the plot, because having Plotly move a line costs as much as a frame.
  placeCursor() {
    const { cursor } = this.props;
    const area = this.area();
    const [low, high] = area ? this.plot.layout.xaxis.range : [];
    this.cursor.hidden = cursor === null || !(cursor >= low && cursor <= high);
    if (this.cursor.hidden) return;
    const { x, y, width, height } = area;
    const left = x + (width * (cursor - low)) / (high - low);
    Object.assign(this.cursor.style, { left: `${left}px`, top: `${y}px`, height: `${height}px` });
  }

  remove() {
    this.Plotly?.purge(this.plot);
    super.remove();
  }
}

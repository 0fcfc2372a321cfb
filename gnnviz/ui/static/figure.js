// Saving a panel, with its title and legend, as SVG or PNG.
import { addSvg, SvgContext } from "./svg_context.js";
import { shape } from "./pen.js";

const [ABOVE, ROW, PNG_SCALE] = [32, 20, 3];
// The page's own font does not travel with the file.
const FONT = "Arial, Helvetica, sans-serif";

async function drawBody(panel, parent) {
  if (panel.plot) {
    const url = await panel.Plotly.toImage(panel.plot, { format: "svg" });
    const text = decodeURIComponent(url.slice(url.indexOf(",") + 1));
    return parent.append(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
  }
  // The panel draws itself once more, on layers that record.
  const layers = panel.layers.map(() => addSvg(parent, "g"));
  panel.clear = (layer) => (layers[layer].replaceChildren(), new SvgContext(layers[layer]));
  const { theme } = panel.board;
  try {
    panel.board.theme = { ...theme, font: FONT };
    panel.edgesDrawnFor = null;
    panel.draw();
  } finally {
    delete panel.clear;
    panel.board.theme = theme;
  }
}

// Returns the height that it took.
function drawLegend(panel, svg, top, width) {
  const { text } = panel.board.theme;
  const context = Object.assign(new SvgContext(svg), { textAlign: "left", font: `12px ${FONT}` });
  let [x, y] = [12, top + ROW / 2];
  const write = (words) => {
    Object.assign(context, { fillStyle: text }).fillText(words, x, y);
    x += context.measureText(words).width + 5;
  };
  for (const { label, colour, ramp, ends, mark = "" } of panel.legendEntries) {
    if (x > 12 && x + context.measureText(label).width + (ramp ? 170 : 24) > width) [x, y] = [12, y + ROW];
    Object.assign(context, { fillStyle: colour ?? text, strokeStyle: colour ?? text, lineWidth: 2 });
    if (ramp) {
      write(`${label} ${ends[0]}`);
      const id = `ramp${svg.children.length}`;
      const gradient = addSvg(svg, "linearGradient", { id });
      ramp.forEach((stop, i) => addSvg(gradient, "stop", { offset: i / (ramp.length - 1), "stop-color": stop }));
      Object.assign(context, { fillStyle: `url(#${id})` }).fillRect(x, y - 4, 90, 8);
      x += 95;
    } else if (mark === "cross") write("×");
    else if (/line|dashed/.test(mark)) {
      context.setLineDash(/dot|dashed/.test(mark) ? [3, 2] : []);
      context.beginPath(), context.moveTo(x, y), context.lineTo(x + 14, y), context.stroke(), context.setLineDash([]);
      x += 19;
    } else if (mark ? !["none", "left-out"].includes(mark) : colour) {
      shape(context, x + 5, y, 5, Number(mark.split("-")[1] ?? 0));
      mark === "ring" ? context.stroke() : context.fill();
      x += 15;
    }
    write(ramp ? ends[1] : label);
    x += 8;
  }
  return x > 12 ? y + ROW - top : 0;
}

export async function saveFigure(panel, format) {
  const { clientWidth: width, clientHeight: inner } = panel.body;
  const { text, paper } = panel.board.theme;
  const svg = addSvg(null, "svg");
  addSvg(svg, "rect", { width: "100%", height: "100%", fill: paper });
  const title = panel.props.title || panel.props.tab || "Figure";
  addSvg(svg, "text", { x: 12, y: 22, fill: text, style: `font: 600 14px ${FONT}` }, title);
  await drawBody(panel, addSvg(svg, "svg", { y: ABOVE, width, height: inner }));
  const height = ABOVE + inner + drawLegend(panel, svg, ABOVE + inner, width);
  Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` }).forEach((entry) => svg.setAttribute(...entry));
  let blob = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  if (format === "png") {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
    await image.decode();
    const canvas = new OffscreenCanvas(width * PNG_SCALE, height * PNG_SCALE);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    blob = await canvas.convertToBlob();
  }
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: `${panel.element.dataset.panel}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

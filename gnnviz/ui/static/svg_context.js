// The part of a canvas's 2D context that panels use, drawing SVG elements in place of pixels.
const ANCHORS = { center: "middle", left: "start", right: "end" };
const ruler = document.createElement("canvas").getContext("2d");

export function addSvg(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.textContent = text.replace(/[\0-\x08\v\f\x0e-\x1f]/g, "");
  return parent ? parent.appendChild(element) : element;
}

export class SvgContext {
  fillStyle = "#000";
  strokeStyle = "#000";
  lineWidth = 1;
  globalAlpha = 1;
  textAlign = "center";
  font = "10px sans-serif";
  dash = [];
  path = "";

  constructor(parent) {
    this.group = addSvg(parent, "g");
  }

  rotate(angle) {
    this.group = addSvg(this.group, "g", { transform: `rotate(${(angle * 180) / Math.PI})` });
  }

  setLineDash(dash) {
    this.dash = dash;
  }

  beginPath() {
    this.path = "";
  }

  closePath() {
    this.path += "Z";
  }

  moveTo(x, y) {
    this.path += `M${x.toFixed(2)} ${y.toFixed(2)}`;
  }

  lineTo(x, y) {
    this.path += `${this.path ? "L" : "M"}${x.toFixed(2)} ${y.toFixed(2)}`;
  }

  // Panels draw whole circles only.
  arc(x, y, radius) {
    const r = radius.toFixed(2);
    this.moveTo(x + radius, y);
    this.path += `a${r} ${r} 0 1 0 ${-2 * r} 0a${r} ${r} 0 1 0 ${2 * r} 0`;
  }

  get filled() {
    return { fill: this.fillStyle, opacity: this.globalAlpha };
  }

  get stroked() {
    const dashes = this.dash.length ? { "stroke-dasharray": this.dash } : {};
    return { fill: "none", stroke: this.strokeStyle, "stroke-width": this.lineWidth, opacity: this.globalAlpha, ...dashes };
  }

  fill() {
    addSvg(this.group, "path", { d: this.path, ...this.filled });
  }

  stroke() {
    addSvg(this.group, "path", { d: this.path, ...this.stroked });
  }

  fillRect(x, y, width, height) {
    addSvg(this.group, "rect", { x, y, width, height, ...this.filled });
  }

  strokeRect(x, y, width, height) {
    addSvg(this.group, "rect", { x, y, width, height, ...this.stroked });
  }

  measureText(text) {
    return Object.assign(ruler, { font: this.font }).measureText(text);
  }

  write(text, x, y, widest, paint) {
    const style = `font: ${this.font}; white-space: pre`;
    const squeezed = this.measureText(text).width > widest ? { textLength: widest, lengthAdjust: "spacingAndGlyphs" } : {};
    const place = { x, y, dy: "0.35em", "text-anchor": ANCHORS[this.textAlign] };
    addSvg(this.group, "text", { ...place, style, ...paint, ...squeezed }, String(text));
  }

  fillText(text, x, y, widest) {
    this.write(text, x, y, widest, this.filled);
  }

  strokeText(text, x, y) {
    this.write(text, x, y, undefined, { ...this.stroked, "stroke-linejoin": "round" });
  }
}

// A crowd of tiny shapes, written pixel by pixel. The canvas's own calls cost far more than the few pixels of each.
const [CROWD, FINEST] = [800, 1.7];
// All panels take turns at one sheet, since fresh memory costs more than drawing in it.
let [memory, sheet] = [new Int32Array(), new OffscreenCanvas(1, 1).getContext("2d")];

// Null where the canvas does better: few shapes, a fine screen, or a context that records SVG.
export function pixelsOver(context, count) {
  const ratio = context.getTransform?.().a;
  return count >= CROWD && ratio <= FINEST && context.canvas.height ? new Pixels(context, ratio) : null;
}

// Places are in CSS pixels, and shapes take the context's opacity. Nothing shows until `finish`.
class Pixels {
  constructor(context, ratio) {
    const { width, height } = context.canvas;
    if (memory.length < width * height) memory = new Int32Array(width * height);
    Object.assign(this, { context, ratio, width, height, opacity: context.globalAlpha, colour: 0 });
    this.words = memory.fill(0, 0, width * height);
  }

  ink(colours, i) {
    this.colour = colours[3 * i] | (colours[3 * i + 1] << 8) | (colours[3 * i + 2] << 16);
    return this;
  }

  // Red and blue are mixed in one product, and green in another.
  blend(place, cover) {
    const { words, colour } = this;
    const alpha = cover * this.opacity;
    const under = words[place];
    const total = alpha + ((under >>> 24) / 255) * (1 - alpha);
    const share = ((256 * alpha) / total + 0.5) | 0;
    const outer = (Math.imul(colour & 0xff00ff, share) + Math.imul(under & 0xff00ff, 256 - share)) >>> 8;
    const green = ((colour & 0xff00) * share + (under & 0xff00) * (256 - share)) >>> 8;
    words[place] = (outer & 0xff00ff) | (green & 0xff00) | ((255 * total + 0.5) << 24);
  }

  dot(x, y, radius) {
    const { ratio, width, height } = this;
    const [u, v, reach] = [x * ratio - 0.5, y * ratio - 0.5, radius * ratio + 0.5];
    const [first, last] = [Math.max(0, Math.ceil(u - reach)), Math.min(width, Math.ceil(u + reach))];
    for (let row = Math.max(0, Math.ceil(v - reach)); row < height && row < v + reach; row++) {
      for (let column = first; column < last; column++) {
        const cover = reach - Math.sqrt((column - u) * (column - u) + (row - v) * (row - v));
        if (cover > 0) this.blend(row * width + column, Math.min(1, cover));
      }
    }
  }

  square(x, y, side) {
    const { ratio, width, height } = this;
    const [top, bottom] = [y * ratio, (y + side) * ratio];
    for (let row = Math.max(0, Math.floor(top)); row < height && row < bottom; row++) {
      this.span(row * width, 1, x * ratio, (x + side) * ratio, width, Math.min(bottom, row + 1) - Math.max(top, row));
    }
  }

  // A step at a time along the longer side, with a span across it at each.
  line(x0, y0, x1, y1, thickness) {
    const { ratio, width, height } = this;
    const steep = Math.abs(y1 - y0) > Math.abs(x1 - x0);
    const [a0, a1, b0, b1] = steep ? [y0 * ratio, y1 * ratio, x0 * ratio, x1 * ratio] : [x0 * ratio, x1 * ratio, y0 * ratio, y1 * ratio];
    const slope = (b1 - b0) / (a1 - a0);
    const half = (thickness * ratio * Math.sqrt(1 + slope * slope)) / 2;
    const last = Math.min(steep ? height : width, Math.round(Math.max(a0, a1)));
    for (let step = Math.max(0, Math.round(Math.min(a0, a1))); step < last; step++) {
      const middle = b0 + slope * (step + 0.5 - a0);
      this.span(steep ? step * width : step, steep ? 1 : width, middle - half, middle + half, steep ? width : height, 1);
    }
  }

  span(start, stride, from, to, length, cover) {
    for (let i = Math.max(0, Math.floor(from)); i < length && i < to; i++) {
      this.blend(start + i * stride, cover * (Math.min(to, i + 1) - Math.max(from, i)));
    }
  }

  finish() {
    const { context, ratio, width, height, opacity } = this;
    const { canvas } = sheet;
    if (canvas.width < width || canvas.height < height) Object.assign(canvas, { width: Math.max(canvas.width, width), height: Math.max(canvas.height, height) });
    sheet.putImageData(new ImageData(new Uint8ClampedArray(this.words.buffer, 0, 4 * width * height), width), 0, 0);
    Object.assign(context, { globalAlpha: 1 }).drawImage(canvas, 0, 0, width, height, 0, 0, width / ratio, height / ratio);
    context.globalAlpha = opacity;
  }
}

// A node amid its senders, with each message travelling along its edge.
import { add, inkOn, rgb } from "./dom.js";
import { Network } from "./network.js";

const TRIP_MS = 2800;
const still = matchMedia("(prefers-reduced-motion: reduce)");
// Symbols that stand for the receiver's data. The others that a sender has a row for stand for theirs.
const OF_RECEIVER = ["di", "ei", "s", "heads", "Ws", "own", "t", "u", "r", "z", "state"];
const OF_SENDERS = ["h", "Wh", "d", "ej"];
const OF_EDGES = ["w", "c", "e", "l", "m"];

export class Messages extends Network {
  constructor(board, id) {
    super(board, id);
    this.overlay = add(this.body, "div", "packets");
  }

  draw() {
    super.draw();
    const { at, radius } = this;
    const { from = [], texts, colours } = this.props.packets ?? {};
    this.overlay.replaceChildren();
    from.forEach((source, i) => {
      const packet = add(this.overlay, "span", "packet", texts[i]);
      Object.assign(packet.style, { background: rgb(colours, i), color: inkOn(colours, i) });
      const [x, y] = source ? [at[2 * source], at[2 * source + 1]] : [at[0] + 3 * radius, at[1] - 3 * radius];
      const on = (share, scale = 1) => `translate(${x + share * (at[0] - x)}px,${y + share * (at[1] - y)}px) translate(-50%,-50%) scale(${scale})`;
      // It rests part of the way, where there is room to read it.
      const rest = source ? 0.34 : 0.15;
      packet.style.transform = on(rest);
      if (still.matches) return;
      const frames = [
        { offset: 0, transform: on(0, 0.3), opacity: 0 },
        { offset: 0.2, transform: on(rest), opacity: 1 },
        { offset: 0.65, transform: on(rest + 0.08), opacity: 1, easing: "ease-in" },
        { offset: 0.85, transform: on(0.72, 0.4), opacity: 0.9 },
        { offset: 1, transform: on(0.92, 0.1), opacity: 0 },
      ];
      // One clock for all, so that new numbers do not restart the trip.
      packet.animate(frames, { duration: TRIP_MS, iterations: Infinity }).startTime = 0;
    });
  }

  light(symbol) {
    this.symbol = symbol;
    this.overlay.classList.toggle("lit", OF_EDGES.includes(symbol));
    this.highlight();
  }

  highlight() {
    super.highlight();
    const { at, radius, symbol } = this;
    const lit = OF_RECEIVER.includes(symbol) ? [0] : OF_SENDERS.includes(symbol) ? (this.props.packets?.from ?? []) : [];
    const context = Object.assign(this.top.getContext("2d"), { strokeStyle: "#f5b301", lineWidth: 4 });
    for (const i of lit) context.beginPath(), context.arc(at[2 * i], at[2 * i + 1], radius + 5, 0, 7), context.stroke();
  }
}

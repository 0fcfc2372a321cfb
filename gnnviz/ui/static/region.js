// A tree of controls from ui/boxes.py. Elements last for as long as their kind and key, and so keep focus and typing.
import { KINDS } from "./controls.js";

// Streamlit makes an entry in the history for every change of the query, but Back should lead to the page before.
const push = history.pushState.bind(history);
history.pushState = (state, title, url) =>
  new URL(url, location.href).pathname === location.pathname ? history.replaceState(state, title, url) : push(state, title, url);

// KaTeX is fetched once the first picture has had this long.
const REST_MS = 1500;

// Python's buttons act on the page as it was last drawn. So a press waits for the reports before it, in any region.
const [regions, presses] = [new Set(), []];
function pressNext() {
  const isQuiet = [...regions].every(({ root, unheard }) => !root.isConnected || !unheard.length);
  if (isQuiet) presses.shift()?.();
}

export class Region {
  unheard = [];
  count = 0;

  constructor(root, katex) {
    regions.add(Object.assign(this, { root, katex }));
    setTimeout(() => import(katex), REST_MS);
  }

  describe({ listener, heard, children }, send) {
    const isNewServer = listener !== this.listener;
    this.unheard = this.unheard.filter(([number]) => isNewServer || number > heard);
    Object.assign(this, { listener, send, count: Math.max(this.count, heard) });
    this.fill(this.root, children);
    if (isNewServer && this.unheard.length) this.sendUnheard();
    pressNext();
  }

  report(part, value) {
    const { kind, key } = part.node;
    // Until Python has heard it, the control shows what the visitor made of it.
    const tell = () => ((part.shown = null), this.unheard.push([++this.count, key, value]), this.sendUnheard());
    if (kind === "link") presses.length = 0;
    kind === "button" ? (presses.push(tell), pressNext()) : tell();
  }

  sendUnheard() {
    this.send("reports", this.unheard.map((report) => [this.listener, ...report]));
  }

  fill(parent, nodes) {
    const [before, parts] = [parent.parts ?? new Map(), (parent.parts = new Map())];
    for (const node of nodes) {
      let id = `${node.kind} ${node.key ?? node.look ?? ""}`;
      while (parts.has(id)) id += "+";
      const part = Object.assign(before.get(id) ?? {}, { node });
      parts.set(id, part);
      if (!part.element) Object.assign(part, KINDS[node.kind](node, (value) => this.report(part, value), this));
      if (this.unheard.some(([, key]) => key === node.key)) continue;
      if (node.children || part.shown !== (part.shown = JSON.stringify(node))) part.show(node);
    }
    before.forEach(({ element }, id) => parts.has(id) || element.remove());
    [...parts.values()].forEach(({ element }, place) => parent.children[place] === element || parent.insertBefore(element, parent.children[place]));
  }
}

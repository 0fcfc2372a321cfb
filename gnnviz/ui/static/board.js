// A grid of panels that share a selected node and a frame, kept current by a feed from Python.
import { Busy } from "./busy.js";
import { followCue } from "./cue.js";
import { add, parse, themeOf } from "./dom.js";
import { arrangeTabs } from "./tabs.js";

// A panel of kind "network" is the class Network in network.js, fetched when a page first needs it.
const KINDS = {};
const fetchKind = async (kind) => (KINDS[kind] ??= (await import(`./${kind}.js`))[kind[0].toUpperCase() + kind.slice(1)]);

const [REST_MS, PATIENCE_MS, RERUN_MS, GIVING_WAY_MS] = [1500, 700, 120, 300];

// A press on one of Streamlit's controls is about to replace the view, and more frames of this one would hold that up.
let pressedAt = -Infinity;
addEventListener("pointerdown", ({ target, timeStamp }) => target.closest(".board") || (pressedAt = timeStamp), true);
async function giveWay() {
  const left = pressedAt + GIVING_WAY_MS - performance.now();
  if (left > 0) await new Promise((resolve) => setTimeout(resolve, left));
}

export class Board {
  panels = new Map();
  selected = null;
  hovered = [];
  frame = 0;
  chosenTabs = new Map();
  steered = {};
  turns = 0;

  constructor(root) {
    this.root = root;
    this.problem = add(root, "div", "board-problem");
    this.busy = new Busy(this);
  }

  describe(json, send) {
    this.send = send;
    const [before, theme] = [this.theme, (this.theme = themeOf(this.root))];
    if (json !== this.json) {
      this.json = json;
      const next = (this.next = parse(json));
      if (next.frames !== this.frames) [this.frames, this.frame] = [next.frames, next.frame];
      if (next.inputs?.key !== this.inputsKey) [this.inputsKey, this.steered] = [next.inputs?.key, {}];
      this.seen = {};
      this.busy.show(null);
      this.follow();
    } else if (theme.text !== before.text) this.panels.forEach((panel) => panel.update({}));
  }

  report(name, value) {
    this.send(name, { value, at: Date.now() });
  }

  select(node) {
    this.selected = node === this.selected ? null : node;
    this.panels.forEach((panel) => panel.highlight?.());
    this.report("selected", this.selected);
  }

  hover(nodes) {
    if (String(nodes) === String(this.hovered)) return;
    this.hovered = nodes;
    this.panels.forEach((panel) => panel.highlight?.());
  }

  goTo(frame) {
    this.frame = frame;
    this.panels.forEach((panel) => panel.showFrame?.());
    this.askAgain();
  }

  input(name) {
    return this.steered[name] ?? this.spec.inputs?.values[name];
  }

  steer(name, value) {
    this.steered[name] = value;
    this.panels.forEach((panel) => panel.showInputs?.());
    this.askAgain();
  }

  // One request at a time, so a fast hand skips values and never queues them.
  askAgain() {
    this.turns++;
    if (!this.awaitingFrame) this.follow();
    // Once the hand rests, a rerun keeps the new settings for the next visit.
    clearTimeout(this.resting);
    if (this.spec?.inputs) this.resting = setTimeout(() => this.report("signal", this.spec.signal), REST_MS);
  }

  // A new description is shown together with its first live values, so nothing flashes in between.
  async follow() {
    this.following?.abort();
    const { signal } = (this.following = new AbortController());
    const spec = this.next ?? this.spec;
    const missing = Object.values(spec.panels).filter(({ kind }) => !KINDS[kind]);
    const kinds = Promise.all(missing.map(({ kind }) => fetchKind(kind)));
    clearTimeout(this.patience);
    if (!spec.feed) return kinds.then(() => signal.aborted || this.show({}));
    this.awaitingFrame = true;
    try {
      for (let done = false; !done; ) {
        const { frame, turns } = this;
        const url = new URL(spec.feed, location.href);
        url.search = new URLSearchParams({ frame, seen: JSON.stringify(this.seen), wait: +!this.awaitingFrame });
        if (spec.large && this.awaitingFrame) this.patience = setTimeout(() => kinds.then(() => signal.aborted || this.showWaiting()), PATIENCE_MS);
        const response = await fetch(url, spec.inputs ? { signal, method: "POST", body: JSON.stringify(this.steered) } : { signal });
        if (!this.awaitingFrame) await giveWay();
        const update = parse(await response.text());
        await kinds;
        if (signal.aborted) return;
        this.problem.textContent = update.problem ?? "";
        this.root.dataset.queue = update.queue ?? "";
        const { $progress, ...live } = update.panels ?? {};
        clearTimeout(this.patience);
        this.busy.answered(update.problem ? {} : $progress);
        this.show(live);
        if (update.problem) break;
        this.seen = update.seen;
        if (update.signal !== spec.signal) this.askForRerun(spec, update.signal);
        await new Promise(requestAnimationFrame);
        if (signal.aborted) return;
        this.awaitingFrame = turns !== this.turns;
        done = (update.done || this.busy.stopped) && !this.awaitingFrame;
      }
    } catch (error) {
      if (signal.aborted) return;
      this.problem.textContent = "This view stopped updating. Reload the page if it does not come back.";
      setTimeout(() => signal.aborted || this.follow(), 1000);
      if (!(error instanceof TypeError)) throw error;
    }
    this.awaitingFrame = false;
  }

  // After a click on Pause, the feed knows before the page does. That rerun is on its way, and one is enough.
  askForRerun(spec, signal) {
    spec.signal = signal;
    clearTimeout(this.signalling);
    this.signalling = setTimeout(() => (this.next ?? this.spec) === spec && this.report("signal", signal), RERUN_MS);
  }

  // On a large graph the first values can take seconds, and a new board does not stay blank for them.
  showWaiting() {
    this.busy.waiting();
    if (!this.spec) this.show({});
  }

  stopFollowing() {
    this.following?.abort();
    this.awaitingFrame = false;
  }

  show(live) {
    if (!this.next) return this.inDrawingOrder(live).forEach((id) => this.panels.get(id).update(live[id]));
    const spec = (this.spec = this.next);
    this.next = null;
    this.selected = spec.selected;
    Object.assign(this.root.style, spec.grid);
    for (const [id, panel] of this.panels) {
      if (spec.panels[id]?.kind !== panel.props.kind) this.panels.delete(id), panel.remove();
    }
    for (const [id, props] of Object.entries(spec.panels)) {
      if (!this.panels.has(id)) this.panels.set(id, new KINDS[props.kind](this, id));
    }
    for (const id of this.inDrawingOrder(spec.panels)) this.panels.get(id).replace({ ...spec.panels[id], ...live[id] });
    arrangeTabs(this);
    followCue(this, spec.cue);
  }

  // Text decides how much room is left, and a picture drawn before it would be drawn twice.
  inDrawingOrder(panels) {
    const isPicture = (id) => Boolean(this.panels.get(id).layers);
    return Object.keys(panels).sort((first, second) => isPicture(first) - isPicture(second));
  }

  close() {
    [this.resting, this.signalling].forEach(clearTimeout);
    this.following?.abort();
    this.panels.forEach((panel) => panel.remove());
  }
}

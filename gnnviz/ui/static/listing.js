// A search box over two views of items: the `near` lists of the chosen one, and the `group` that is lit.
import { add, addButton, rgb } from "./dom.js";
import { Panel } from "./panel.js";

export class Listing extends Panel {
  showing = "near";

  constructor(board, id) {
    super(board, id, "listing");
    const bar = add(this.body, "div", "bar");
    this.box = Object.assign(add(bar, "input"), { type: "search", placeholder: "Search by name", ariaLabel: "Search by name", maxLength: 200 });
    this.box.oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => board.report("event", { search: this.box.value }), 150);
      this.show("group");
    };
    this.box.onkeydown = (event) => event.key === "Enter" && this.lists.querySelector("button")?.click();
    this.tabs = {
      near: addButton(bar, "Neighbours", "Neighbours", () => this.show("near")),
      group: addButton(bar, "Lit", "Lit points", () => this.show("group")),
    };
    this.clearing = addButton(bar, "✕", "Clear the lit points", () => {
      board.panels.forEach((panel) => panel.light?.([]));
      board.report("event", { lasso: [] });
    });
    this.sentence = add(this.body, "p");
    this.lists = add(this.body, "div", "lists");
  }

  show(view) {
    this.showing = view;
    this.invalidate();
  }

  light(items) {
    this.box.value = "";
    this.show(items.length ? "group" : "near");
  }

  // Nodes are selected on every page at once. The graphs of a set are chosen by the page.
  pick(item) {
    this.show("near");
    if (!this.props.linked) this.board.report("event", { pick: item });
    else if (item !== this.board.selected) this.board.select(item);
  }

  draw() {
    const { [this.showing]: view = {}, count = 0 } = this.props;
    Object.entries(this.tabs).forEach(([name, tab]) => (tab.ariaPressed = name === this.showing));
    this.tabs.group.textContent = count ? `Lit: ${count}` : "Lit";
    this.clearing.hidden = !count;
    this.sentence.textContent = view.sentence ?? "";
    if (view === this.listed) return;
    this.listed = view;
    this.lists.replaceChildren();
    for (const { heading, items, names, colours, remarks } of view.lists ?? []) {
      const list = add(this.lists, "div");
      if (heading) add(list, "strong", "", heading);
      items.forEach((item, i) => {
        const row = Object.assign(add(list, "button"), { type: "button", title: `${names[i]} ${remarks[i]}` });
        row.onpointerdown = (event) => (event.preventDefault(), this.pick(item)); // a live list may not last until the click
        row.onclick = (event) => event.detail || this.pick(item);
        row.onpointerenter = () => this.board.hover(this.props.linked ? [item] : []);
        add(row, "i").style.background = rgb(colours, i);
        add(row, "b", "", names[i]);
        add(row, "span", "", remarks[i]);
      });
      list.onpointerleave = () => this.board.hover([]);
    }
  }
}

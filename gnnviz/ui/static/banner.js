// A verdict across the top of a board, with lesser notes beside it.
import { add, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Banner extends Panel {
  constructor(board, id) {
    super(board, id, "banner");
    const main = add(this.body, "div");
    this.headline = Object.assign(add(main, "h2"), { role: "status" });
    this.text = add(main, "p");
    this.notes = add(this.body, "aside");
  }

  draw() {
    const { headline, text, colour = "", notes = [] } = this.props;
    if (!isNewTo(this.body, headline, text, notes)) return;
    [this.headline.textContent, this.text.textContent, this.element.style.borderLeftColor] = [headline, text, colour];
    this.notes.replaceChildren();
    for (const [title, sentences] of notes) {
      const note = add(this.notes, "p");
      add(note, "b", "", `${title}. `);
      note.append(sentences);
    }
  }
}

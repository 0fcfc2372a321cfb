// The lessons, each a button that begins it.
import { add, addButton, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Syllabus extends Panel {
  constructor(board, id) {
    super(board, id, "syllabus");
  }

  draw() {
    const { lessons } = this.props;
    if (!isNewTo(this.body, lessons)) return;
    this.body.replaceChildren();
    this.body.style.setProperty("--rows", Math.ceil(lessons.length / 2));
    lessons.forEach(({ name, title, about, done }, place) => {
      const button = addButton(this.body, "", `${title}${done ? " (finished)" : ""}`, () => this.board.report("event", name));
      button.title = about;
      add(button, "b", done ? "done" : "", done ? "✓" : place + 1);
      add(button, "strong", "", title);
      add(button, "span", "", about);
    });
  }
}

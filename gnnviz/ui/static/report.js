// A headline over lists of sentences.
import { add, isNewTo } from "./dom.js";
import { Panel } from "./panel.js";

export class Report extends Panel {
  constructor(board, id) {
    super(board, id, "report");
  }

  draw() {
    const { headline = "", colour = "", sections = [] } = this.props;
    if (!isNewTo(this.body, headline, sections)) return;
    this.element.classList.toggle("caption", !!this.props.caption);
    this.body.replaceChildren();
    Object.assign(add(this.body, "h2", "", headline), { role: "status" }).style.borderColor = colour;
    for (const [title, sentences] of sections) {
      if (title) add(this.body, "h3", "", title);
      sentences.forEach((sentence) => add(this.body, "p", title ? "minor" : "", sentence));
    }
  }
}

// Every model under its family. Those that fit the chosen task and way of training are buttons that train them.
import { add, addButton } from "./dom.js";
import { Panel } from "./panel.js";

export class Field extends Panel {
  constructor(board, id) {
    super(board, id, "field");
  }

  draw() {
    if (!this.body.children.length) this.choose(Object.keys(this.props.jobs)[0]);
  }

  choose(job, way = Object.keys(this.props.jobs[job])[0]) {
    const { jobs, families } = this.props;
    const focused = this.body.contains(document.activeElement) && document.activeElement.textContent;
    this.body.replaceChildren();
    const addChoices = (label, options, chosen, pick) => {
      const row = Object.assign(add(this.body, "div", "choices"), { role: "group", ariaLabel: label });
      add(row, "span", "", label);
      for (const option of options) {
        const button = Object.assign(addButton(row, option, option, () => pick(option)), { ariaPressed: option === chosen });
        if (option === focused) button.focus();
      }
    };
    addChoices("Task", Object.keys(jobs), job, (other) => this.choose(other));
    addChoices("Training", Object.keys(jobs[job]), way, (other) => this.choose(job, other));
    const columns = add(this.body, "div", "families");
    for (const [family, { idea, models }] of Object.entries(families)) {
      const column = add(columns, "div", models.length > 3 ? "wide" : "");
      add(column, "strong", "", family);
      add(column, "span", "", idea);
      models.forEach((model) => this.addModel(column, model, jobs[job][way][model.name]));
    }
  }

  addModel(column, { title, about }, offer) {
    const button = addButton(column, title, `Train ${title}`, () => this.board.report("event", offer));
    button.disabled = offer === undefined;
    button.onpointerenter = button.onfocus = () => (this.note.textContent = about);
    button.onpointerleave = button.onblur = () => (this.note.textContent = this.props.note);
  }
}

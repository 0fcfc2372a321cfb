// Says that a board is waiting for long work, and how far that has come. The work goes on only while the board polls.
import { add, addButton } from "./dom.js";

export class Busy {
  stopped = false;

  constructor(board) {
    this.element = Object.assign(add(board.root, "div", "busy"), { hidden: true });
    this.text = Object.assign(add(this.element, "span"), { role: "status" });
    this.bar = add(this.element, "progress");
    this.button = addButton(this.element, "", "", () => {
      this.stopped = !this.stopped;
      this.show(this.progress);
      this.stopped ? board.stopFollowing() : board.follow();
    });
  }

  // `progress` has a text, and a share if that is known. Without one there is nothing to wait for.
  show(progress) {
    this.progress = progress;
    this.element.hidden = !progress?.text;
    if (this.element.hidden) return void (this.stopped = false);
    this.element.classList.toggle("passing", Boolean(progress.passing));
    const label = this.stopped ? "Go on" : "Cancel";
    this.text.textContent = this.stopped ? `Cancelled. ${progress.text}` : progress.text;
    progress.share === undefined ? this.bar.removeAttribute("value") : (this.bar.value = progress.share);
    this.bar.hidden = this.stopped;
    Object.assign(this.button, { textContent: label, ariaLabel: label, title: label });
  }

  waiting() {
    if (this.element.hidden) this.show({ text: "Working on the whole graph…", passing: true });
  }

  answered(progress) {
    this.show(progress ?? (this.progress?.passing ? null : this.progress));
  }
}

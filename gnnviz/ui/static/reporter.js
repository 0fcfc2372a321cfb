// Sends the drawing to Python, one report at a time. Each starts a rerun, and reruns that overlap can make Streamlit
// rebuild the page in the middle of a gesture.
const [SETTLE_MS, PATIENCE_MS] = [60, 1500];

export class Reporter {
  constructor(board) {
    this.board = board;
  }

  report(drawing) {
    this.waiting = drawing;
    if (!this.busy) this.flush();
  }

  flush() {
    if (!this.waiting) return;
    this.board.report("drawing", this.waiting);
    [this.waiting, this.busy] = [null, true];
    this.resumeIn(PATIENCE_MS);
  }

  answered() {
    if (this.busy) this.resumeIn(SETTLE_MS);
  }

  resumeIn(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => ((this.busy = false), this.flush()), milliseconds);
  }

  close() {
    clearTimeout(this.timer);
  }
}

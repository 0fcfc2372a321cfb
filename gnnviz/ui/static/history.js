// The drawing, with what Undo and Redo lead to. It outlives the editor, so Undo survives a visit to another page.
const LONGEST = 200;
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export const history = {
  past: [],
  now: null,
  future: [],
  revision: null, // of the last drawing that came from Python

  // Says whether anything changed.
  advance(drawing) {
    if (same(drawing, this.now)) return false;
    if (this.now) this.past = [...this.past.slice(1 - LONGEST), this.now];
    [this.now, this.future] = [drawing, []];
    return true;
  },

  travel(from, to) {
    to.push(this.now);
    this.now = from.pop();
  },

  // Forgets the steps since this drawing, which Python has refused.
  rewind(drawing) {
    while (this.now && !same(this.now, drawing)) this.now = this.past.pop();
    this.now = drawing;
  },
};

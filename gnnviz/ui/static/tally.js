// A card for each colour of a round: what it stands for, and how many nodes have it in each graph.
import { add, inkOn, isNewTo, rgb } from "./dom.js";
import { Panel } from "./panel.js";

export class Tally extends Panel {
  constructor(board, id) {
    super(board, id, "tally");
  }

  draw() {
    const { cards = [], palette, letters } = this.props;
    if (!isNewTo(this.body, cards, palette, letters)) return;
    const chip = (parent, colour) => {
      const { style } = add(parent, "b", "chip", letters[colour]);
      Object.assign(style, { background: rgb(palette, colour), color: inkOn(palette, colour) });
    };
    this.body.replaceChildren();
    this.cards = cards.map(({ colour, counts, was, saw, more }) => {
      const card = add(this.body, "div", counts[0] === counts[1] ? "card" : "card uneven");
      chip(card, colour);
      const lines = add(card, "div");
      add(lines, "strong", "", `${counts[0]} left ${counts[0] === counts[1] ? "=" : "≠"} ${counts[1]} right`);
      if (saw) {
        const rule = add(lines, "div", "rule", "was");
        chip(rule, was);
        rule.append(saw.length ? "saw" : "saw nothing");
        saw.forEach((one) => chip(rule, one));
        if (more) rule.append(`+${more}`);
      }
      card.onpointerenter = () => this.board.hover([colour]);
      card.onpointerleave = () => this.board.hover([]);
      return [colour, card];
    });
  }

  highlight() {
    this.cards?.forEach(([colour, card]) => card.classList.toggle("lit", this.board.hovered.includes(colour)));
  }
}

// Points on a plane whose two `axes` have names. Its bounds are fixed, so it says how many points lie beyond them.
import { Network } from "./network.js";
import { write } from "./pen.js";

const QUIET = { type: "12px", halo: 4, opacity: 0.68 };

export class Plane extends Network {
  drawNames(context) {
    const [{ at }, [across, up]] = [this, this.props.axes];
    const { clientWidth: width, clientHeight: height } = this.body;
    const outside = at.filter((x, i) => i % 2 === 0 && (x < 0 || x > width || at[i + 1] < 0 || at[i + 1] > height)).length;
    const label = (words, textAlign, x, y) => write(Object.assign(context, { textAlign }), this.board.theme, words, x, y, QUIET);
    label(`${across} →`, "center", width / 2, height - 8);
    label(`↑ ${up}`, "left", 12, 12);
    if (outside) label(`${outside.toLocaleString("en")} out of view`, "right", width - 12, 12);
  }
}

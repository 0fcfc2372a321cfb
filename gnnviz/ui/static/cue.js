// A lesson's or a link's request to show a frame of the timeline, some tabs or a node. Each is followed once.
import { arrangeTabs } from "./tabs.js";

export function followCue(board, cue) {
  if (!cue || cue.id === board.followedCue) return;
  board.followedCue = cue.id;
  board.chosenTabs.clear();
  arrangeTabs(board);
  for (const label of cue.tabs) {
    [...board.root.querySelectorAll("[role=tab]")].find((tab) => tab.textContent === label)?.click();
    document.activeElement.closest("[role=tab]")?.blur(); // or it would be ringed, as if reached by keyboard
  }
  if (cue.node !== null && cue.node !== board.selected) board.select(cue.node);
  if (cue.frame !== null) requestAnimationFrame(() => board.goTo(cue.frame));
}

// Panels that name the same `area` take turns in it. Areas with the same tabs switch together.
// One that `leads` has the first tab, even if it joined the board later.
import { addButton, isNewTo } from "./dom.js";

export function arrangeTabs(board) {
  const areas = new Map();
  for (const [id, panel] of board.panels) {
    const area = (panel.element.style.gridArea = panel.props.area ?? id);
    const others = areas.get(area) ?? [];
    areas.set(area, panel.props.leads ? [panel, ...others] : [...others, panel]);
  }
  for (const panels of areas.values()) {
    const labels = panels.length > 1 ? panels.map(({ props }) => props.tab) : [];
    const chosen = board.chosenTabs.get(String(labels)) ?? 0;
    panels.forEach((panel, place) => {
      panel.element.hidden = place !== chosen;
      if (isNewTo(panel.areaTabs, labels)) {
        panel.areaTabs.replaceChildren();
        labels.forEach((label) => (addButton(panel.areaTabs, label, label).role = "tab"));
      }
      [...panel.areaTabs.children].forEach((tab, index) => {
        tab.ariaSelected = index === place;
        tab.onclick = () => {
          board.chosenTabs.set(String(labels), index);
          arrangeTabs(board);
          panels[index].areaTabs.children[index].focus();
        };
      });
    });
  }
}

// Tells Python, once, where the board's timeline stands and which tabs are chosen, unless they are the first.
const asked = new WeakSet();

export default function ({ parentElement, setStateValue }) {
  if (asked.has(parentElement)) return;
  asked.add(parentElement);
  const timeline = [...document.querySelectorAll(".board .timeline")].find(({ panel }) => panel?.props.kind === "timeline");
  const tabs = [...document.querySelectorAll(".board .panel:not([hidden]) [role=tab][aria-selected=true]:not(:first-child)")];
  if (timeline || tabs.length) setStateValue("seen", [timeline?.panel.board.frame ?? null, ...new Set(tabs.map((tab) => tab.textContent))]);
}

// The lesson's card. A lesson's words only ever enter it as text.
export default function ({ parentElement, data: card, setStateValue }) {
  const root = parentElement.querySelector(".lesson");
  root.report = (action, value) => setStateValue("act", { action, value, step: card.step, at: Date.now() });
  if (root.shown === (root.shown = JSON.stringify(card))) return;
  import(new URL("gnnviz/static/dom.js", location.href)).then((dom) => draw(root, card, dom));
}

function draw(root, card, { add, addButton }) {
  const hadFocus = root.contains(document.activeElement);
  root.replaceChildren();
  Object.assign(root, { ariaLabel: "Lesson" }).dataset.step = card.step + 1;
  const telling = add(root, "div", "telling");
  const top = add(telling, "header");
  add(top, "strong", "", card.title);
  for (let step = 0; step < card.steps; step++) {
    const dot = addButton(top, "", `Go to part ${step + 1} of ${card.steps}`, () => root.report("go", step));
    dot.className = step === card.step ? "dot here" : step < card.step ? "dot past" : "dot";
  }
  if (card.away) addButton(top, "Back to this step's page", "Back to this step's page", () => root.report("return"));
  const text = Object.assign(add(telling, "p", "", card.text), { ariaLive: "polite" });
  if (card.lead) text.prepend(add(text, "b", "", `${card.lead} `));

  const asking = add(root, "div", "asking");
  if (card.ask) add(asking, "p", "", card.ask);
  const choices = add(asking, "div", "choices");
  card.choices?.forEach((choice, place) => {
    const button = addButton(choices, choice, choice, () => root.report("predict", place));
    Object.assign(button, { ariaPressed: place === card.predicted, disabled: card.answer !== undefined });
    if (button.disabled) button.className = place === card.answer ? "right" : place === card.predicted ? "wrong" : "";
  });

  const acting = add(root, "div", "acting");
  addButton(acting, "✕", "Leave the lesson", () => root.report("leave")).className = "leave";
  const [action, label] = card.action ?? [];
  if (action) addButton(acting, label, label, () => root.report(action)).className = "primary";
  else add(acting, "span", "", "Predict first");
  if (hadFocus) root.querySelector(action ? ".primary" : ".choices button").focus();
}

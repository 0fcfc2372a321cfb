// The controls on the page now, in the order to try them. Each is marked, so that it can be found again.
() => {
  const text = (element) => {
    const copy = element.cloneNode(true);
    copy.querySelectorAll(".icon, [data-testid=stIconMaterial]").forEach((icon) => icon.remove());
    return (element.ariaLabel || copy.textContent).trim();
  };
  const kinds = [
    ["canvas", ".board .surface canvas[role=img]"],
    ["range", ".board input[type=range]"],
    ["click", ".board button:not(.saving *, .busy *, [aria-selected=true]), .board input[type=checkbox]"],
    ["toggle", ".controls .toggle"],
    ["number", ".controls input[type=number]"],
    ["slider", ".controls input[type=range]"],
    ["fold", "details:not([open]) > summary"],
    ["toggle", ".controls .pills:not(.removable) > :has([type=checkbox])"],
    ["select", ".controls select:not([aria-label=Graph], .adder *)"],
    ["radios", "[data-testid=stSidebar] [role=radiogroup]"],
    ["button", ":is([data-testid=stSidebar], .st-key-heading) .controls button:not(.menu *)"],
    ["radios", "[data-testid=stMain] [role=radiogroup]"],
  ];
  const found = new Map();
  document.querySelectorAll("[data-control]").forEach((element) => delete element.dataset.control);
  for (const [kind, selector] of kinds)
    for (const element of document.querySelectorAll(selector)) {
      if (element.disabled || !element.checkVisibility() || element.parentElement.closest("details:not([open]) > :not(summary)")) continue;
      const panel = element.closest("[data-panel]")?.dataset.panel;
      // A panel's rows of like buttons count once, and so does a picture whose title changes.
      const isNamed = !panel || kind === "range" || element.role === "tab" || element.closest(".timeline, .knobs");
      const name = [panel, isNamed ? text(element) : kind].filter(Boolean).join(": ");
      if (!found.has(name)) found.set((element.dataset.control = name), kind);
    }
  return [...found];
}

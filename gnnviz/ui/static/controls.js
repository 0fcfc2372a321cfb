// The browser's own form controls. Each kind makes an element, and gives the function that shows a description in it.
import { add, isNewTo } from "./dom.js";

const make = (tag, className = "", props = {}) => Object.assign(document.createElement(tag), { className }, props);
const addInput = (parent, props) => parent.appendChild(make("input", "", props));
const addIcon = (parent, name) => name && Object.assign(add(parent, "i", "icon", name), { ariaHidden: true });
const words = (tag, className, props) => () => {
  const element = make(tag, className, props);
  return { element, show: ({ text, hint = "" }) => Object.assign(element, { textContent: text, title: hint }) };
};

async function typeset(element, tex, displayMode, region) {
  (await import(region.katex)).default.render(tex, element, { displayMode, throwOnError: false });
  // Streamlit ships the script of KaTeX 0.18 and the styles of 0.16, whose class names have no prefix.
  for (const { classList } of element.querySelectorAll(".katex-html *")) {
    classList.add(...[...classList].map((name) => name.replace(/^katex-/, "")));
  }
}

// A caption above a control.
function field(control, show) {
  const element = make("label", "field");
  const caption = add(element, "span");
  element.append(control);
  return {
    element,
    show(node) {
      control.ariaLabel = caption.textContent = node.label;
      element.title = node.hint ?? "";
      show(node);
    },
  };
}

function select(_, report) {
  const list = make("select", "", { onchange: () => report([list.selectedIndex, list.value]) });
  return field(list, ({ titles, value }) => {
    if (isNewTo(list, titles)) list.replaceChildren(...titles.map((title) => new Option(title, title)));
    list.selectedIndex = value;
  });
}

// `title` gives the words for a position, and `answer` what is reported of it.
function range(report, limits, title, answer) {
  let node;
  const input = make("input", "", { type: "range", onchange: () => report(answer(node, input.valueAsNumber)) });
  const readout = make("output", "", { ariaHidden: true });
  const read = (value) => (input.ariaValueText = readout.textContent = title(node, value));
  input.oninput = () => read(input.valueAsNumber);
  const part = field(input, (shown) => {
    Object.assign(input, limits((node = shown))).value = node.value;
    read(node.value);
  });
  input.before(readout);
  return part;
}

function checkbox(className, role, report) {
  const element = make("label", className);
  const input = addInput(element, { type: "checkbox", role, onchange: () => report(input.checked) });
  const caption = add(element, "span");
  return { element, show: ({ label, value }) => ([caption.textContent, input.checked] = [label, value]) };
}

function pressable(element, { label, icon, look = "", hint }) {
  Object.assign(element, { className: `button ${look}`, title: hint ?? "" });
  if (isNewTo(element, label, icon)) element.replaceChildren(), addIcon(element, icon), add(element, "span", "", label);
}

const closeMenuOf = (element) => element.closest(":popover-open")?.hidePopover();

export const KINDS = {
  aside: words("p", "aside"),
  notice: words("div", "notice", { role: "alert" }),

  title() {
    const element = make("div", "heading");
    const [title, rest] = [add(element, "h1"), add(element, "span")];
    return { element, show: ({ text, sentence }) => ([title.textContent, rest.textContent] = [text, sentence]) };
  },

  formula(_, report, region) {
    const element = make("div", "formula");
    return { element, show: ({ tex }) => typeset(element, tex, true, region) };
  },

  prose(_, report, region) {
    const element = make("p", "prose");
    function show({ pieces }) {
      element.replaceChildren();
      for (const { bold, tex, plain } of pieces) {
        const piece = add(element, bold ? "b" : "span", "", bold ?? plain ?? "");
        if (tex) typeset(piece, tex, false, region);
      }
    }
    return { element, show };
  },

  group({ look }, report, region) {
    const element = make("div", look);
    const caption = ({ label }) => (label ? [{ kind: "caption", text: label }] : []);
    return { element, show: (node) => region.fill(element, [...caption(node), ...node.children]) };
  },
  caption: words("span", "caption"),

  // What is inside is built when it is first opened.
  fold({ expanded }, report, region) {
    let children;
    const element = make("details", "", { open: expanded });
    const [summary, body] = [add(element, "summary"), add(element, "div", "stack")];
    const fill = () => region.fill(body, children);
    summary.onclick = element.ontoggle = fill;
    function show(node) {
      if (isNewTo(summary, node.label)) summary.textContent = node.label;
      children = node.children;
      if (element.open || body.parts) fill();
    }
    return { element, show };
  },

  menu(_, report, region) {
    const element = make("div", "menu");
    const opener = add(element, "button");
    const body = (opener.popoverTargetElement = element.appendChild(make("div", "", { popover: "auto" })));
    let children;
    body.onbeforetoggle = () => region.fill(body, children);
    function show(node) {
      pressable(opener, { label: node.label, look: node.isCurrent ? "current" : "" });
      [body.className, children] = [node.look, node.children];
      if (body.parts) region.fill(body, children);
    }
    return { element, show };
  },

  button(_, report) {
    const element = make("button", "", { type: "button", onclick: () => (closeMenuOf(element), report(true)) });
    return { element, show: (node) => (pressable(element, node), (element.disabled = node.disabled)) };
  },

  link(_, report) {
    const element = make("a");
    element.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return; // another tab or window
      event.preventDefault();
      closeMenuOf(element);
      report(true);
    };
    function show(node) {
      pressable(element, { ...node, look: node.isCurrent ? "current" : "" });
      Object.assign(element, { href: node.href, ariaCurrent: node.isCurrent ? "page" : null });
    }
    return { element, show };
  },

  select,
  adder(node, report) {
    const part = select(node, report);
    part.element.classList.add("adder");
    return part;
  },

  radios({ key, look }, report) {
    const element = make("div", look, { role: "radiogroup" });
    function show({ label, titles, value }) {
      element.ariaLabel = label;
      if (isNewTo(element, label, titles)) {
        element.replaceChildren();
        add(element, "span", "caption", label);
        titles.forEach((title, place) => {
          const choice = add(element, "label", "choice");
          addInput(choice, { type: "radio", name: key, ariaLabel: title, onchange: () => report([place, title]) });
          add(choice, "span", "", title);
        });
      }
      element.querySelectorAll("input")[value].checked = true;
    }
    return { element, show };
  },

  tick: (_, report) => checkbox("choice", null, report),
  toggle: (_, report) => checkbox("toggle", "switch", report),

  steps: (_, report) =>
    range(report, ({ titles }) => ({ max: titles.length - 1 }), ({ titles }, place) => titles[place], ({ titles }, place) => [place, titles[place]]),
  slider: (_, report) =>
    range(report, ({ low, high, step }) => ({ min: low, max: high, step }), (node, value) => String(value), (node, value) => value),

  // The arrows count in steps from `min`, so a fraction's tiny one is left to Python.
  number(_, report) {
    const input = make("input", "", { type: "number", onchange: () => report(input.valueAsNumber) });
    return field(input, ({ value, low, high, step, whole }) => Object.assign(input, { min: whole ? low : "", max: high, step, value }));
  },

  search(_, report) {
    const input = make("input", "", { type: "text", onchange: () => report(input.value) });
    return field(input, ({ value, placeholder }) => Object.assign(input, { value, placeholder }));
  },
};

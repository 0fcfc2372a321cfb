// Text only ever enters the page through textContent.
export function add(parent, tag, className = "", text = "") {
  const element = document.createElement(tag);
  element.className = className;
  element.textContent = text;
  return parent.appendChild(element);
}

export function addButton(parent, text, label, onclick) {
  return Object.assign(add(parent, "button", "", text), { type: "button", title: label, ariaLabel: label, onclick });
}

// Whether an element was last built from something else. Building it again would lose a press or a selection in it.
export const isNewTo = (element, ...content) => element.builtFrom !== (element.builtFrom = JSON.stringify(content));

export function themeOf(element) {
  const style = getComputedStyle(element);
  const token = (name) => style.getPropertyValue(`--st-${name}`).trim();
  return {
    text: token("text-color"),
    paper: token("background-color"),
    accent: token("primary-color"),
    grid: token("border-color"),
    font: token("font"),
  };
}

const ARRAYS = { f4: Float32Array, f8: Float64Array, i4: Int32Array, u1: Uint8Array, u2: Uint16Array };

export const parse = (json) => unpack(JSON.parse(json));

// Not a reviver, which would be called for every name of every node.
function unpack(value) {
  if (value.bdata === undefined) {
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (typeof value[key] === "object" && value[key]) value[key] = unpack(value[key]);
    }
    return value;
  }
  // With its packed form at hand, two arrays are quick to compare.
  return Object.assign(new ARRAYS[value.dtype](Uint8Array.fromBase64(value.bdata).buffer), { toJSON: () => value.bdata });
}

export const rgb = (colours, i) => `rgb(${colours[3 * i]},${colours[3 * i + 1]},${colours[3 * i + 2]})`;
export const inkOn = (colours, i) =>
  0.3 * colours[3 * i] + 0.59 * colours[3 * i + 1] + 0.11 * colours[3 * i + 2] > 140 ? "#14181f" : "#fff";
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const formatNumber = (value, digits = 4) => String(Number(value.toPrecision(digits))).replace("-", "−");

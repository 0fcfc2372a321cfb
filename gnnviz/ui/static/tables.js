// The rows of the editor's three tables. `edit` takes a function from the drawing to the next one.
import * as edits from "./edits.js";

const { featuresOf, nameOf, nodeById, parseNumber, weightOf } = edits;
const PARTS = ["", "train", "validation", "test"];
const LARGEST_GRID = 40;
const headings = (...texts) => texts.map((text) => ({ text }));
const field = (edit, label, value, change, more) => ({ label, value, set: (text) => edit((now) => change(now, text)), ...more });
const button = (edit, text, label, change) => ({ text, label, hint: label, press: () => edit(change) });
const addNodeButton = (edit) => button(edit, "+ Node", "Add a node", (now) => edits.addNode(now, edits.freePlace(now)));

function idNamed({ nodes }, name) {
  const node = nodes.find((other) => nameOf(other) === name);
  if (!node) throw new RangeError(`No node is called “${name}”.`);
  return node.id;
}

function nodeRow(drawing, edit, node) {
  const [name, change] = [nameOf(node), (now, changes) => edits.changeNode(now, node.id, changes)];
  const text = (heading, key, more) => field(edit, `${heading} of ${name}`, node[key] ?? "", (now, value) => change(now, { [key]: value }), more);
  const setFeature = (place) => (now, value) => change(now, { features: featuresOf(now, nodeById(now, node.id)).with(place, parseNumber(value)) });
  return [
    text("Name", "name", { value: name }),
    text("Class", "label", { placeholder: "none" }),
    text("Split", "split", { options: PARTS }),
    ...(drawing.nodes.some((other) => "type" in other) ? [text("Type", "type")] : []),
    ...featuresOf(drawing, node).map((value, place) => field(edit, `${drawing.features[place]} of ${name}`, value, setFeature(place), { style: "number" })),
    button(edit, "Delete", `Delete node ${name}`, (now) => edits.removeNode(now, node.id)),
  ];
}

// With `only`, the row of that one node.
export function nodeRows(drawing, edit, only) {
  const featureHeading = (name, place) =>
    field(edit, `Name of feature ${place + 1}`, name, (now, text) => edits.nameFeature(now, place, text), { hint: "Clear the name to remove this feature" });
  const addFeature = (now) => edits.nameFeature(now, now.features.length, edits.unusedName(now.features, (i) => `f${i + 1}`));
  return [
    [
      ...headings("Name", "Class", "Split", ...(drawing.nodes.some((node) => "type" in node) ? ["Type"] : [])),
      ...drawing.features.map(featureHeading),
      button(edit, "+ Feature", "Add a feature", addFeature),
    ],
    ...(only ? [only] : drawing.nodes).map((node) => nodeRow(drawing, edit, node)),
    ...(only ? [] : [[addNodeButton(edit)]]),
  ];
}

function edgeRow(drawing, edit, link) {
  const [source, target] = link;
  const [from, to] = [source, target].map((id) => nameOf(nodeById(drawing, id)));
  const move = (now, a, b) => edits.moveEdge(now, edits.findEdge(now, source, target), a, b);
  return [
    field(edit, `Source of ${from} to ${to}`, from, (now, name) => move(now, idNamed(now, name), target)),
    field(edit, `Target of ${from} to ${to}`, to, (now, name) => move(now, source, idNamed(now, name))),
    field(edit, `Weight of ${from} to ${to}`, weightOf(link), (now, text) => edits.setEdge(now, source, target, parseNumber(text || "1")), { style: "number" }),
    button(edit, "Delete", `Delete edge ${from} to ${to}`, (now) => edits.setEdge(now, source, target, 0)),
    ...(drawing.directed ? [button(edit, "Reverse", `Reverse ${from} to ${to}`, (now) => move(now, target, source))] : []),
  ];
}

// The first row takes a new edge once both its ends are typed. A name that is new becomes a node.
function newEdgeRow(edit, typed) {
  const connect = (now) => {
    if (!typed.every(Boolean)) return now;
    const names = typed.splice(0, 2, "", "");
    for (const name of names) {
      if (now.nodes.some((node) => nameOf(node) === name)) continue;
      now = edits.addNode(now, edits.freePlace(now));
      now = edits.changeNode(now, now.nodes.at(-1).id, { name });
    }
    const ends = names.map((name) => idNamed(now, name));
    if (edits.findEdge(now, ...ends)) throw new RangeError("That edge is already there.");
    return edits.setEdge(now, ...ends);
  };
  const end = (label, place) => field(edit, label, typed[place], (now, name) => ((typed[place] = name), connect(now)), { placeholder: label });
  return [end("New source", 0), end("New target", 1), button(edit, "Add", "Add this edge", connect)];
}

export function edgeRows(drawing, edit, only, typed) {
  const rows = (only ? [only] : drawing.edges).map((link) => edgeRow(drawing, edit, link));
  return [headings("Source", "Target", "Weight"), ...(only ? [] : [newEdgeRow(edit, typed)]), ...rows];
}

export function matrixRows(drawing, edit) {
  const { nodes } = drawing;
  if (nodes.length > LARGEST_GRID) return [[{ text: `The matrix can be typed in for up to ${LARGEST_GRID} nodes. Use Edges instead.`, style: "wide" }]];
  const entry = (from, to) => {
    const link = edits.findEdge(drawing, from.id, to.id);
    const change = (now, text) => edits.setEdge(now, from.id, to.id, parseNumber(text));
    return field(edit, `Row ${nameOf(from)}, column ${nameOf(to)}`, link ? weightOf(link) : "", change, { style: "entry", placeholder: "0" });
  };
  const rows = nodes.map((from) => [{ text: nameOf(from) }, ...nodes.map((to) => entry(from, to))]);
  return [headings("", ...nodes.map(nameOf)), ...rows, [addNodeButton(edit)]];
}

// Edits to a drawing, whose layout graphs/drawing.py describes and checks. Each returns a new drawing.
export const filled = (drawing) => ({ directed: false, classes: [], features: [], ...drawing });
export const nameOf = (node) => node.name || String(node.id);
export const weightOf = (link) => link[2] ?? 1;
export const nodeById = ({ nodes }, id) => nodes.find((node) => node.id === id);
export const featuresOf = ({ features }, node) => node.features ?? features.map(() => 0);

// Python has the last word. These are caught here because its refusal would also undo the edits sent with the slip.
export function checked(drawing, limits) {
  for (const [part, most] of Object.entries(limits)) {
    if (drawing[part]?.length > most) throw new RangeError(`A drawing can have ${most} ${part}. Upload a file for more.`);
  }
  const texts = [...drawing.classes, ...drawing.features, ...drawing.nodes.flatMap(({ name, type }) => [name, type])];
  if (texts.some((text) => text?.length > limits.characters)) throw new RangeError(`A name can have up to ${limits.characters} characters.`);
  const numbers = [...drawing.edges.map(weightOf), ...drawing.nodes.flatMap(({ features = [] }) => features)];
  const huge = numbers.find((value) => Math.abs(value) > limits.number);
  if (huge) throw new RangeError(`${huge} is too large.`);
  for (const names of [drawing.nodes.map(nameOf), drawing.features]) {
    const twice = names.find((name, i) => names.indexOf(name) < i);
    if (twice) throw new RangeError(`The name “${twice}” is taken.`);
  }
  return drawing;
}

export function unusedName(taken, nth) {
  for (let i = taken.length; ; i++) if (!taken.includes(nth(i))) return nth(i);
}

export function findEdge({ edges, directed }, source, target) {
  return edges.find(([a, b]) => (a === source && b === target) || (!directed && a === target && b === source));
}

export function addNode(drawing, { x, y }) {
  const names = drawing.nodes.map(nameOf);
  let id = Math.max(-1, ...drawing.nodes.map((node) => node.id)) + 1;
  while (names.includes(String(id))) id++;
  return { ...drawing, nodes: [...drawing.nodes, { id, x: Math.round(x), y: Math.round(y) }] };
}

// A node added by keyboard takes the first free place on a sunflower spiral.
export function freePlace({ nodes }) {
  for (let i = 0; ; i++) {
    const [x, y] = [Math.cos, Math.sin].map((wave) => 62 * Math.sqrt(i + 0.5) * wave(2.4 * i));
    if (nodes.every((node) => Math.hypot(node.x - x, node.y - y) > 60)) return { x, y };
  }
}

export function changeNode(drawing, id, changes) {
  const { label } = changes;
  const classes = label && !drawing.classes.includes(label) ? [...drawing.classes, label] : drawing.classes;
  return { ...drawing, classes, nodes: drawing.nodes.map((node) => (node.id === id ? { ...node, ...changes } : node)) };
}

export function removeNode(drawing, id) {
  const edges = drawing.edges.filter(([a, b]) => a !== id && b !== id);
  return { ...drawing, nodes: drawing.nodes.filter((node) => node.id !== id), edges };
}

// Weight 0 means no edge.
export function setEdge(drawing, source, target, weight = 1) {
  const old = findEdge(drawing, source, target);
  const links = weight ? [[...(old?.slice(0, 2) ?? [source, target]), ...(weight === 1 ? [] : [weight])]] : [];
  return { ...drawing, edges: old ? drawing.edges.flatMap((link) => (link === old ? links : [link])) : [...drawing.edges, ...links] };
}

export function moveEdge(drawing, link, source, target) {
  const clash = findEdge(drawing, source, target);
  if (clash && clash !== link) throw new RangeError("That edge is already there.");
  return { ...drawing, edges: drawing.edges.map((other) => (other === link ? [source, target, ...link.slice(2)] : other)) };
}

// Without arrows, a pair keeps its stronger direction.
export function setDirected(drawing, directed) {
  const strongestFirst = drawing.edges.toSorted((a, b) => Math.abs(weightOf(b)) - Math.abs(weightOf(a)) || weightOf(b) - weightOf(a));
  const kept = (link) => findEdge({ edges: strongestFirst, directed }, link[0], link[1]) === link;
  return { ...drawing, directed, edges: drawing.edges.filter(kept) };
}

export function renameClass(drawing, old, name) {
  const nodes = drawing.nodes.map((node) => (node.label === old ? { ...node, label: name } : node));
  return { ...drawing, nodes, classes: [...new Set(drawing.classes.map((other) => (other === old ? name : other)))] };
}

// An empty name removes the feature, and a place past the last adds one.
export function nameFeature(drawing, place, name) {
  const features = drawing.features.toSpliced(place, 1, ...(name ? [name] : []));
  const nodes = drawing.nodes.map((node) => {
    const values = featuresOf(drawing, node);
    return { ...node, features: values.toSpliced(place, 1, ...(name ? [values[place] ?? 0] : [])) };
  });
  return { ...drawing, features, nodes };
}

export function parseNumber(text) {
  if (/^[-−]?[1-9]\d{0,2},\d{3}$/.test(text)) throw new RangeError(`The comma in ${text} could mark decimals or thousands.`);
  const value = Number(text.replace(",", ".").replace("−", "-"));
  if (!Number.isFinite(value)) throw new RangeError(`“${text}” is not a number.`);
  return value;
}

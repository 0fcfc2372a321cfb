// The Streamlit component of a region. Python puts KATEX in front of it: the address of the copy that Streamlit ships.
const regions = new WeakMap();
const address = (path) => new URL(path, location.href);

export default async function ({ parentElement, data, setStateValue }) {
  const { Region } = await import(address("gnnviz/static/region.js"));
  const root = parentElement.querySelector(".controls");
  if (!regions.has(root)) regions.set(root, new Region(root, address(KATEX)));
  regions.get(root).describe(JSON.parse(new TextDecoder().decode(data)), setStateValue);
}

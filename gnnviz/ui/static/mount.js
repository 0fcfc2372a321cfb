// The Streamlit component: it hands each new description to a board that outlives reruns.
// Python puts OWN in front of it: the addresses of the board's scripts.
const boards = new WeakMap();
const REST_MS = 1500;
const load = (address) => import(new URL(address, location.href));

function loadBoard() {
  // Fetched together, rather than each only when the one that imports it has come.
  for (const href of OWN) document.head.append(Object.assign(document.createElement("link"), { rel: "modulepreload", href }));
  const board = load("gnnviz/static/board.js");
  board.then(() => setTimeout(loadAhead, REST_MS));
  return board;
}

// What other pages need takes a second to load, which is better spent while the first picture is being looked at.
async function loadAhead() {
  for (const font of ["1em KaTeX_Main", "italic 1em KaTeX_Math"]) document.fonts.load(font);
  await (await load("gnnviz/static/chart.js")).rehearse();
  for (const address of OWN) await load(address);
}

export default function ({ parentElement, data, setStateValue }) {
  if (!boards.has(parentElement)) {
    const root = parentElement.querySelector(".board");
    boards.set(parentElement, (window.gnnvizBoard ??= loadBoard()).then(({ Board }) => new Board(root)));
  }
  const board = boards.get(parentElement);
  board.then((ready) => ready.describe(new TextDecoder().decode(data), setStateValue));
  return () => {
    boards.delete(parentElement);
    board.then((ready) => ready.close());
  };
}

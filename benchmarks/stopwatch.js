// Times one interaction: from the input event to the frames that show its answer, and on to the end of its feed.
(() => {
  const HOLD_MS = 70; // a page that looks finished for less than this is only between two steps
  const DEBOUNCE_MS = 450;
  let began, sent, running, described;
  let polls = 0;

  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    [sent, running] = [true, true];
    this.addEventListener("message", hear);
    return send.call(this, message);
  };
  // Streamlit's last message of a rerun is a status (field 9 of a ForwardMsg) in which nothing is set.
  function hear({ data }) {
    const [tag, length] = new Uint8Array(data).slice(-2);
    if (tag === 9 * 8 + 2 && !length) scheduler.postTask(() => (running = false), { priority: "background" });
  }
  const fetch = window.fetch;
  window.fetch = (...request) => (polls++, fetch(...request).finally(() => polls--));

  const afterFrame = () =>
    new Promise((resolve) => requestAnimationFrame(() => scheduler.postTask(resolve, { priority: "user-blocking" })));

  const boardNow = () => document.querySelector("[data-panel]")?.panel.board;

  // Whether the pictures show the answer, whether the charts do too, and whether the feed has ended.
  function stages() {
    const root = document.querySelector(".board");
    const board = boardNow();
    if (running || !root) return Array(3).fill(!running);
    if (!board || board.next || board.awaitingFrame) return Array(3).fill(false);
    const panels = [...board.panels.values()].filter((panel) => !panel.element.hidden);
    const hasPictures = panels.every((panel) => !panel.request);
    const hasCharts = hasPictures && panels.every((panel) => !panel.drawsUnderWay);
    return [panels.some((panel) => panel.layers) ? hasPictures : hasCharts, hasCharts, hasCharts && !polls];
  }

  async function time(mayRerun, patience) {
    let [since, reached, hadSent, shown] = [[], [], false, described];
    for (;;) {
      await afterFrame();
      const now = performance.now() - began;
      if (sent && !hadSent && now < DEBOUNCE_MS) [since, reached, hadSent] = [[], [], true];
      if (shown !== (shown = boardNow()?.spec)) since = [];
      stages().forEach((holds, stage) => {
        since[stage] = holds ? (since[stage] ?? now) : undefined;
        // A live board is never still for long, so once it has its new description a moment is enough.
        const isLive = polls && (!sent || boardNow()?.spec !== described);
        if (now - since[stage] > HOLD_MS || (holds && isLive)) reached[stage] ??= since[stage];
      });
      const isWaiting = mayRerun && !sent && now < DEBOUNCE_MS;
      const isOver = reached[2] !== undefined || (reached[1] !== undefined && now > patience) || now > 60_000;
      if (isOver && !isWaiting) return [0, 1, 2].map((stage) => reached[stage] ?? Infinity);
    }
  }

  window.arm = (type, mayRerun, patience) => {
    window.timing = new Promise((resolve) => {
      const missed = setTimeout(() => (removeEventListener(type, start, true), resolve(null)), 5000);
      const start = (event) => {
        clearTimeout(missed);
        [began, sent, described] = [event.timeStamp, false, boardNow()?.spec];
        resolve(time(mayRerun, patience));
      };
      addEventListener(type, start, { capture: true, once: true });
    });
  };
  window.rest = (patience) => ((began = performance.now()), time(false, patience));
})();

"""A rerun sends only what changed, and leaves alone what did not."""

from playwright.sync_api import expect

# Each visible control and line of text outside the board, with its value and its place.
LAYOUT = """() => [...document.querySelectorAll(".stElementContainer, .controls :is(label, button, p, summary)")]
  .filter((element) => element.offsetHeight && !element.querySelector(".board"))
  .map((element) => {
    const frame = element.closest("[data-testid=stSidebarUserContent], [data-testid=stMain]");
    const [box, origin] = [element, frame].map((one) => one.getBoundingClientRect());
    const fields = [...element.querySelectorAll("input, select")];
    const values = fields.map((field) => [field.value, field.checked]);
    return [element.innerText, values, Math.round(box.x - origin.x), Math.round(box.y - origin.y)];
  })"""
# The tab is kept too busy to hear the answer before the click.
CLICK_AFTER_THE_NEXT_RERUN = """(button) => {
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    WebSocket.prototype.send = send;
    this.send(message);
    for (const end = Date.now() + 1000; Date.now() < end; );
    button.click();
  };
}"""


def at_rest(visitor):
    layouts = []
    while len(layouts) < 3 or layouts[-1] != layouts[-3]:
        expect(visitor.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        visitor.page.wait_for_timeout(400)
        layouts.append(visitor.page.evaluate(LAYOUT))
    return layouts[-1]


def test_a_page_built_from_patches_is_the_page_that_a_whole_run_draws(visitor):
    visitor.open("train", graph="Campus")
    for fold in ("Settings", "Remedies for depth"):
        visitor.page.get_by_text(fold, exact=True).click()
    visitor.choose("Skip connection", "Initial residual")
    for model in ("GAT", "GIN", "MLP", "GAE"):
        visitor.page.get_by_role("radio", name=model, exact=True).click()
        expect(visitor.page.get_by_role("heading", name=f"Train {model}")).to_be_visible()
    patched = at_rest(visitor)
    visitor.press("Save and share")  # the page after a dialog is always sent whole
    expect(visitor.page.get_by_role("dialog")).to_be_visible()
    visitor.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(visitor.page.get_by_role("dialog")).to_have_count(0)
    assert len(patched) > 15 and at_rest(visitor) == patched

    visitor.page.get_by_role("heading", name="Train GAE").click()
    visitor.page.keyboard.press("r")
    assert at_rest(visitor) == patched
    expect(visitor.page.locator("[data-stale=true]")).to_have_count(0)


def test_a_rerun_keeps_the_boards_tabs_and_figures_under_the_pointer(visitor):
    visitor.open("train", graph="Campus")
    visitor.painted("loss", 0)
    parts = visitor.page.evaluate_handle("[...document.querySelectorAll('.board [role=tab], .board dd')]")
    visitor.press("Step")
    expect(visitor.tile("Epoch")).to_have_text("1 / 200")
    at_rest(visitor)
    assert parts.evaluate("(parts) => parts.length > 4 && parts.every((part) => part.isConnected)")


def test_a_download_works_when_its_click_crosses_a_rerun(visitor):
    visitor.open("compare", graph="Campus")
    button = visitor.page.get_by_role("button", name="Download CSV")
    expect(button).to_be_enabled()
    expect(visitor.page.get_by_role("button", name="seeds of each")).to_be_visible()
    at_rest(visitor)
    button.evaluate(CLICK_AFTER_THE_NEXT_RERUN)
    with visitor.page.expect_download() as download:
        visitor.page.keyboard.press("r")
    assert "test_accuracy" in download.value.path().read_text()

"""Bringing a graph, and drawing one."""

import gzip
import json

from playwright.sync_api import expect

from tests.browser.test_journeys import drag, sees_matrix

HOSTILE = "**b** $x$ <b id=x>:red[r]</b>"


def upload(visitor, files):
    payload = [
        {"name": name, "mimeType": "text/plain", "buffer": body.encode() if isinstance(body, str) else body}
        for name, body in files.items()
    ]
    visitor.page.locator("input[type=file]").first.set_input_files(payload)


def click(visitor, name):
    visitor.page.get_by_role("button", name=name, exact=True).click()


def test_a_preview_is_corrected_and_a_node_table_joins_later(visitor):
    preview = visitor.page.locator(".st-key-preview")
    visitor.open()
    upload(visitor, {"e.csv.gz": gzip.compress(f"from,to,{HOSTILE}\n1,2,5\n2,3,7\n1,2,1\n3,3,2\n4,,1".encode())})
    expect(preview).to_contain_text("Line 6 needs both a source and a target")
    expect(visitor.tile("Nodes")).to_have_text("34")
    preview.get_by_text("Skip bad rows", exact=True).click()
    for note in ("Bad rows skipped: 1", "Repeated edges merged: 1", "Self-loops: 1", f"not used: {HOSTILE}"):
        expect(preview).to_contain_text(note)
    visitor.choose("Weight", HOSTILE)
    expect(visitor.tile("Weights")).to_have_text("2 to 7")

    upload(visitor, {"n.csv": f"id,type,{HOSTILE},age\n1,firm,a,30\n2,{HOSTILE},b,\n3,firm,a,9\n9,firm,a,41"})
    expect(preview).to_contain_text("Isolated nodes: 1")
    expect(visitor.tile("Features")).to_have_text("3")
    expect(visitor.panel("graph").locator(".legend-entry:has(.shape)")).to_have_text([HOSTILE, "firm"])
    visitor.press("Nodes", "tab")
    expect(preview.locator("[data-testid=stMultiSelect]")).to_contain_text(HOSTILE)
    visitor.choose("Label (class)", HOSTILE)
    expect(visitor.tile("Features")).to_have_text("1")
    assert visitor.page.locator("#x, .katex").count() == 0
    visitor.press("Done")
    visitor.painted("classes")
    expect(visitor.tile("Weights")).to_have_text("2 to 7")


def test_a_pasted_graph_is_copied_to_the_canvas_and_replaced_by_a_typed_matrix(visitor):
    visitor.open()
    visitor.press("Paste a graph")
    visitor.page.get_by_label("Graph text").fill(json.dumps({"directed": False, "links": [["a", "b", 2]]}))
    visitor.press("Read it")
    expect(visitor.tile("Nodes")).to_have_text("2")
    visitor.press("Edit a copy")
    sees_matrix(visitor, [[2, -2], [-2, 2]])
    visitor.press("Type a matrix")
    visitor.page.get_by_label("Rows").fill("0 1 0\n0 0 x\n0 0 0")
    visitor.press("Draw it")
    expect(visitor.page.locator(".notice")).to_contain_text("Line 2: “x”")
    visitor.page.get_by_label("Rows").fill("0 1 0\n0 0 3\n0 0 0")
    visitor.press("Draw it")
    visitor.until("editor", "panel.drawing.directed && panel.drawing.nodes.length === 3")
    sees_matrix(visitor, [[1, -1, 0], [0, 3, -3], [0, 0, 0]])
    visitor.go("Matrices")
    visitor.painted("graph")
    visitor.go("Graph")
    visitor.press("Undo")
    sees_matrix(visitor, [[2, -2], [-2, 2]])


def test_weights_direction_and_paint_by_mouse_reach_training(visitor):
    mouse, keys = visitor.page.mouse, visitor.page.keyboard
    visitor.open(graph="Your drawing")
    visitor.painted("editor")
    a, b, c, d = (400, 300), (400, 500), (700, 300), (700, 500)
    mouse.click(*a)
    drag(visitor, a, b), drag(visitor, a, c), drag(visitor, c, d)
    mouse.dblclick(400, 400)
    keys.type("2,5\n")
    click(visitor, "Directed")
    sees_matrix(visitor, [[3.5, -2.5, -1, 0], [0, 0, 0, 0], [0, 0, 1, -1], [0, 0, 0, 0]])
    visitor.press("Reverse")
    sees_matrix(visitor, [[1, 0, -1, 0], [-2.5, 2.5, 0, 0], [0, 0, 1, -1], [0, 0, 0, 0]])
    keys.press("Control+z"), keys.press("Control+z"), keys.press("Control+Shift+z")
    sees_matrix(visitor, [[3.5, -2.5, -1, 0], [0, 0, 0, 0], [0, 0, 1, -1], [0, 0, 0, 0]])

    click(visitor, "Class")
    drag(visitor, a, b)
    click(visitor, "Class B")
    visitor.page.get_by_label("Rename this class").fill(HOSTILE)
    keys.press("Enter")
    drag(visitor, c, d)
    click(visitor, "Training")
    drag(visitor, a, c)
    mouse.click(*d, button="right"), click(visitor, "Undo")
    visitor.until("matrix", "panel.props.names.length === 4")
    visitor.go("Train")
    expect(visitor.tile("Training accuracy")).to_be_visible()
    expect(visitor.panel("graph")).to_contain_text(HOSTILE)
    visitor.until("graph", "panel.props.marks && String(panel.props.marks.map((mark) => mark & 1)) === '1,0,1,0'")
    assert visitor.read("graph", "panel.props.scene.xy[4] - panel.props.scene.xy[0]") == 300


def test_a_graph_is_built_by_keyboard_alone(visitor):
    keys = visitor.page.keyboard
    visitor.open(graph="Your drawing")
    visitor.page.get_by_role("button", name="Edges table").press("Enter")
    keys.press("Tab"), keys.press("Tab")
    for source, target in (("Ada", "Bo"), ("Bo", "Cy")):
        keys.type(source), keys.press("Tab"), keys.type(f"{target}\n")
    sees_matrix(visitor, [[1, -1, 0], [-1, 2, -1], [0, -1, 1]])

    visitor.page.get_by_role("button", name="Matrix table").press("Enter")
    visitor.page.get_by_label("Row Ada, column Cy").focus()
    keys.type("-4\n0\n")
    sees_matrix(visitor, [[5, -1, 4], [-1, 1, 0], [4, 0, 4]])

    visitor.page.get_by_role("button", name="Nodes table").press("Enter")
    visitor.page.get_by_role("button", name="Add a feature").press("Enter")
    visitor.page.get_by_label("f1 of Ada").focus()
    keys.type("3\n0,5\nmany\n")
    expect(visitor.panel("editor").get_by_role("alert")).to_have_text("“many” is not a number.")
    visitor.page.get_by_label("f1 of Cy").focus()
    keys.type("2e15\n")
    expect(visitor.panel("editor").get_by_role("alert")).to_have_text("2000000000000000 is too large.")
    visitor.page.get_by_label("Name of Ada").focus()
    keys.type("Bo\n")
    expect(visitor.panel("editor").get_by_role("alert")).to_have_text("The name “Bo” is taken.")
    keys.insert_text("x" * 300), keys.press("Enter")
    expect(visitor.panel("editor").get_by_role("alert")).to_contain_text("up to 200 characters")
    assert visitor.read("editor", "panel.drawing.nodes.map((node) => [node.name, ...node.features])") == [
        ["Ada", 3],
        ["Bo", 0.5],
        ["Cy", 0],
    ]


def test_python_refuses_a_drawing_that_is_not_valid(visitor):
    visitor.open(graph="Your drawing")
    visitor.painted("editor")
    visitor.page.mouse.click(500, 400)
    sees_matrix(visitor, [[0]])
    visitor.read("editor", "panel.edit((now) => ({ ...now, edges: [[0, 7]] }))")
    expect(visitor.panel("editor").get_by_role("alert")).to_contain_text("a node that is not there")
    assert visitor.read("editor", "[panel.drawing.nodes.length, panel.drawing.edges]") == [1, []]


def test_no_edit_is_lost_however_quickly_they_come(visitor):
    visitor.open(graph="Your drawing")
    visitor.painted("editor")
    for place in range(24):
        visitor.page.mouse.click(340 + 70 * (place % 8), 260 + 90 * (place // 8))
    for keys in ["Control+z", "Control+z", "Control+y"] * 10:
        visitor.page.keyboard.press(keys, delay=15)
    visitor.go("Matrices")
    visitor.until("graph", "panel.props.scene.names.length === 14")

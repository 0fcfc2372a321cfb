"""A visitor who finds every control of a page, and times the first use of each."""

import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Locator
from playwright.sync_api import Error as Gone

from benchmarks.stopwatch import PRESSING_MS, TimedVisitor
from tests.browser.harness import Server

CONTROLS = Path(__file__).with_name("controls.js").read_text(encoding="utf-8")
# Of a list or a row of buttons, how many other choices are tried.
LISTED, IN_A_ROW = 3, 7


class Crawler(TimedVisitor):
    """A `brief` one opens folds without trying what is in them, and tries one other choice of a list."""

    def __init__(self, browser: Browser, server: Server, brief: bool) -> None:
        super().__init__(browser, server)
        self.tried, self.brief = set[str](), brief

    def explore(self) -> None:
        """A choice that brings up new controls is explored before it is undone."""
        while untried := {name: kind for name, kind in self.page.evaluate(CONTROLS) if name not in self.tried}:
            self.tried |= untried.keys()
            for name, kind in untried.items():
                with suppress(Gone):  # a run that ends takes its buttons with it
                    getattr(self, f"_use_{kind}")(name)

    def _find(self, name: str) -> Locator:
        self.page.evaluate(CONTROLS)
        control = self.page.locator(f"[data-control={json.dumps(name, ensure_ascii=False)}]")
        control.scroll_into_view_if_needed(timeout=2000)
        return control

    def _point(self, name: str, across: float) -> tuple[float, float]:
        if not (box := self._find(name).bounding_box()):
            raise Gone(f"{name} has been hidden")
        return box["x"] + across * box["width"], box["y"] + box["height"] / 2

    def click(self, control: Locator, name: str) -> None:
        control.hover(timeout=5000)
        self.time(name, self._press)

    def _press(self) -> None:
        self.page.mouse.down()
        self.page.wait_for_timeout(PRESSING_MS)
        self.page.mouse.up()

    def _use_canvas(self, name: str) -> None:
        mouse, (x, y) = self.page.mouse, self._point(name, 0.5)
        self.time(f"{name}: hover", lambda: mouse.move(x, y), "pointermove", may_rerun=False)
        self.time(f"{name}: click", self._press)
        self.time(f"{name}: zoom", lambda: mouse.wheel(0, -120), "wheel", may_rerun=False)

    def _use_range(self, name: str) -> None:
        point = self._point(name, 0.6)
        self.time(name, lambda: self.page.mouse.click(*point), "pointerdown", may_rerun=False)

    def _use_click(self, name: str) -> None:
        self._use_button(name)
        if (pause := self.page.locator(".timeline [aria-label=Pause]")).count():
            pause.click()

    def _use_toggle(self, name: str) -> None:
        self.click(self._find(name), name)
        self.explore()
        self.click(self._find(name), "")

    def _use_number(self, name: str) -> None:
        field = self._find(name)
        was = field.input_value()
        step, most = (float(field.get_attribute(part)) for part in ("step", "max"))
        for label, value in ((name, f"{min(float(was) + step, most):g}"), ("", was)):
            self._find(name).fill(value)
            self.time(label, lambda: self.page.keyboard.press("Enter"), "keydown")

    def _use_slider(self, name: str) -> None:
        self.page.mouse.move(*self._point(name, 0.3))
        self.time(name, self._press)

    def _use_fold(self, name: str) -> None:
        self.click(self._find(name), f"Open {name}")
        if not self.brief:
            self.explore()
        self.click(self.page.locator("details[open] > summary").filter(has_text=name).first, f"Close {name}")
        self.page.wait_for_timeout(500)

    def _use_select(self, name: str) -> None:
        was, options = self._find(name).input_value(), self._find(name).locator("option").all_text_contents()
        others = [option for option in options if option != was][: 1 if self.brief else LISTED]
        for option in [*others, was]:
            self._find(name).click()
            choice = self._find(name).get_by_role("option", name=option, exact=True).first
            self.click(choice, f"{name}: {option}" * (option != was))
            self.explore()

    def _use_radios(self, name: str) -> None:
        was, others = (
            self._find(name).get_by_role("radio", checked=checked).evaluate_all("all => all.map(one => one.ariaLabel)")
            for checked in (True, False)
        )
        for option in others[:IN_A_ROW] + was:
            radio = self._find(name).get_by_role("radio", name=option, exact=True)
            self.click(radio, f"{name}: {option}" * (option not in was))
            self.explore()

    def _use_button(self, name: str) -> None:
        """One that leads to another page or graph is followed by a reload."""
        picker, url = self.page.get_by_role("combobox", name="Graph", exact=True), self.page.url
        graph = picker.input_value()
        self.click(self._find(name), name)
        if self.page.locator("[role=dialog]").count():
            self.page.keyboard.press("Escape")
            self.page.wait_for_timeout(500)
        if urlsplit(url).path != urlsplit(self.page.url).path or picker.input_value() != graph:
            self.page.goto(url)
            self.rest()

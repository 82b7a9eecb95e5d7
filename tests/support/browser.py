"""One way to drive a tab, in Chromium or in WebKit, so that the same tests run in both.

Playwright drives Debian's Chromium but not its WebKit, which has a WebDriver.
"""

import base64
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, sync_playwright

from tests.support.broker import wait_for

TIMEOUT_S = 40
MIN_TOUCH = 56  # pixels
_BUTTON = """(name) => [...document.querySelectorAll("button, summary")].find(
    (each) => (each.ariaLabel ?? each.textContent) === name && each.offsetParent && each.ariaDisabled !== "true")"""
# Whether all of an element is on the screen, and neither clipped nor covered.
_IN_VIEW = """(selector) => {
    const node = document.querySelector(selector), box = node.getBoundingClientRect();
    const xs = [box.left + 12, box.right - 12], ys = [box.top + 4, box.bottom - 4];
    const hits = xs.flatMap((x) => ys.map((y) => document.elementFromPoint(x, y)));
    return box.height > 0 && hits.every((hit) => node.contains(hit) || hit?.id === "next");
}"""
_WATCH = """(selector) => {
    const node = document.querySelector(selector);
    window.seen = [node.textContent];
    new MutationObserver(() => seen.push(node.textContent)).observe(node, { childList: true });
}"""


class Tab:
    """What a test does with a page. Subclasses have `run`, `goto`, `reload`, `resize`, `click`, `fill` and `press`."""

    def wait(self, script, argument=None, accept=bool):
        end = time.monotonic() + TIMEOUT_S
        while not accept(value := self.run(script, argument)):
            assert time.monotonic() < end, f"{argument!r} gave {value!r}; the page shows {self.text('body')!r}"
            time.sleep(0.1)
        return value

    def text(self, selector):
        """As it is shown: empty if it is hidden."""
        return self.run(_TEXT, selector)

    def shows(self, selector, pattern):
        return self.wait(_TEXT, selector, lambda text: re.search(pattern, text, re.S))

    def tap(self, name, twice=False):
        """The button with this name, once it is ready."""
        place = f"""(name) => {{
            const node = ({_BUTTON})(name);
            node?.scrollIntoView({{ block: "nearest" }});
            window.taken = false;
            window.aim = node;
            window.noteTap ??= ({{ target }}) =>
                (window.taken ||= target.ariaDisabled !== "true" && (!aim?.isConnected || aim.contains(target)));
            document.addEventListener("click", window.noteTap, true);
            const box = node?.getBoundingClientRect();
            return box && [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
        }}"""
        for _ in range(5):  # a button may go to rest, or move, just before the finger lands
            self.click(*self.wait(place, name), twice)
            if self.run("() => window.taken"):
                return
        raise AssertionError(f"{name} took no tap")

    def open_setup(self, section):
        if self.text("#menu") == "Set up":
            self.tap("Set up")
        self.tap(section)

    def log_in(self, password):
        self.shows("#login", "Password")
        self.fill("#password", password)
        self.tap("Log in")

    def in_view(self, selector):
        return self.run(_IN_VIEW, selector)

    def size_of(self, selector):
        script = (
            "(s) => { const box = document.querySelector(s).getBoundingClientRect(); return [box.width, box.height] }"
        )
        return self.run(script, selector)

    def watch(self, selector):
        """Note every text that an element has from now on, for `seen`."""
        self.run(_WATCH, selector)

    def seen(self):
        return self.run("() => seen")

    def check_access(self):
        self.run(f"() => {{ if (!window.axe) {{ {Axe().axe_script} }} }}")
        found = "(await axe.run()).violations.map((each) => [each.id, each.nodes.map((node) => node.html)])"
        assert not (violations := self.run(f"async () => {found}")), violations
        assert self.run("() => document.documentElement.scrollWidth <= innerWidth")
        small = f"""() => [...document.querySelectorAll("button, summary")].filter((each) =>
            each.offsetWidth && Math.min(each.offsetWidth, each.offsetHeight) < {MIN_TOUCH})
            .map((each) => each.outerHTML)"""
        assert not (buttons := self.run(small)), buttons


_TEXT = """(selector) => {
    const node = document.querySelector(selector);
    return node?.getClientRects().length ? node.innerText.trim() : "";
}"""
_DOUBLE_TAP_S = 0.2


class ChromiumTab(Tab):
    def __init__(self, browser):
        self.page = browser.new_page(ignore_https_errors=True)
        self.page.set_default_timeout(2000 * TIMEOUT_S)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.run, self.goto, self.fill = self.page.evaluate, self.page.goto, self.page.fill
        self.press = self.page.keyboard.press

    def reload(self):
        with self.page.expect_event("load"), suppress(Error):  # with the link down, the browser's own page loads
            self.page.reload()

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def click(self, x, y, twice):
        self.page.mouse.click(x, y)
        if twice:
            time.sleep(_DOUBLE_TAP_S)
            self.page.mouse.click(x, y)

    def download(self, button):
        """The file's name and content."""
        with self.page.expect_download() as caught:
            self.tap(button)
        return caught.value.suggested_filename, caught.value.path().read_bytes()

    def screenshot(self, path):
        self.page.screenshot(path=path)

    def close(self):
        self.page.close()


class WebKitTab(Tab):
    """A browser of its own, since the driver has one session and a window that is not in front is hidden."""

    faults = ()

    def __init__(self):
        from selenium import webdriver

        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        self._stack = ExitStack()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = self._stack.enter_context(subprocess.Popen(["WebKitWebDriver", f"--port={port}"], **quiet))
        self._stack.callback(server.terminate)

        def listens():
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", port))

        wait_for(listens)
        options = webdriver.WebKitGTKOptions()
        options.accept_insecure_certs = True
        options.add_argument("--automation")
        self._driver = webdriver.Remote(f"http://127.0.0.1:{port}", options=options)
        self._stack.callback(self._driver.quit)
        self.goto, self.screenshot, self.close = self._driver.get, self._driver.save_screenshot, self._stack.close

    def run(self, script, argument=None):
        return self._driver.execute_script(f"return ({script})(arguments[0])", argument)

    def reload(self):
        self._driver.refresh()

    def resize(self, width, height):
        inner, outer = self.run("() => [innerWidth, innerHeight]"), self._driver.get_window_size()
        self._driver.set_window_size(width + outer["width"] - inner[0], height + outer["height"] - inner[1])
        self.wait("(height) => innerHeight == height", height)
        # Its toolbar keeps the window from being as narrow as a phone.
        self.run("(width) => { document.documentElement.style.maxWidth = `${width}px` }", width)

    def click(self, x, y, twice):
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        actions = ActionBuilder(self._driver, duration=0)
        actions.pointer_action.move_to_location(x, y).click()
        if twice:
            actions.pointer_action.pause(_DOUBLE_TAP_S).click()
        actions.perform()

    def download(self, button):
        """The driver cannot answer the dialog that saves a file, so the link is fetched in its place."""
        self.run("() => { HTMLAnchorElement.prototype.click = function () { window.link = this } }")
        self.tap(button)
        read = """async () => window.link &&
            [link.download, (await (await fetch(link.href)).bytes()).toBase64()]"""
        name, content = self.wait(read)
        return name, base64.b64decode(content)

    def fill(self, selector, text):
        field = self._driver.find_element("css selector", selector)
        field.clear()
        field.send_keys(text)

    def press(self, key):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self._driver).send_keys(getattr(Keys, re.sub(r"(?<=.)(?=[A-Z])", "_", key).upper())).perform()


@contextmanager
def browser(name):
    """Gives what opens a tab."""
    if name == "webkit":
        yield WebKitTab
        return
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium"
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=chromium)) as launched:
        yield lambda: ChromiumTab(launched)

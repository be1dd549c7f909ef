"""A manager at their page, in Chromium."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 390, "height": 800}
_OFF_SCREEN = """() => [...document.querySelectorAll("button, a.btn, input, select")]
  .filter(control => control.getBoundingClientRect().right > innerWidth).map(control => control.outerHTML)"""


class Manager:
    def __init__(self, site, browser):
        self.site, self.strangers = site, []
        self.context = browser.new_context(base_url=site.backend, viewport=DESKTOP)
        self.context.set_default_timeout(60_000)
        self.context.on("request", lambda r: r.url.startswith((site.backend, "data:")) or self.strangers.append(r.url))
        self.page = self.context.new_page()

    def log_in(self, path="/manage/", password=None):
        self.page.goto(path)
        self.page.get_by_label("Password").fill(password or self.site.secrets["manager"])
        self.press("Log in")

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name, exact=isinstance(name, str)).first.click()

    def sees(self, words, *, within="main", seconds=90):
        """Wait for the words, without loading the page again."""
        expect(self.page.locator(within)).to_contain_text(words, timeout=1000 * seconds)

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=name).first.click()
        return download.value.path()

    def inspect(self, name):
        """At both widths: nothing is off screen, axe finds nothing serious, and nothing comes from another host."""
        # After a resize Chromium scrolls to the field that has the focus, perhaps in the middle of the next click.
        self.page.evaluate("document.activeElement.blur()")
        for device, size in (("phone", PHONE), ("desktop", DESKTOP)):
            self.page.set_viewport_size(size)
            self.page.screenshot(path=f"test-results/manager/{name}-{device}.png", full_page=True)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"], (name, device)
            assert not self.page.evaluate(_OFF_SCREEN), (name, device)
            found = Axe().run(self.page, options={"resultTypes": ["violations"]}).response["violations"]
            serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
            assert not serious, (name, device)
        assert not self.strangers

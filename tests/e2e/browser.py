"""A person at Label Studio, with a mouse and a keyboard."""

import re
import secrets

from playwright.sync_api import expect

from tests.e2e.harness import eventually

_FIND = """([selector, phrase]) => {
  const walker = document.createTreeWalker(document.querySelector(selector), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const start = walker.currentNode.data.indexOf(phrase);
    if (start < 0) continue;
    const range = document.createRange();
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + phrase.length);
    const boxes = [...range.getClientRects()].filter(box => box.width);
    return [boxes[0].toJSON(), boxes.at(-1).toJSON()];
  }
}"""
SENTENCE = ".sk-text .lsf-htx-richtext"


class Person:
    def __init__(self, site, browser, name):
        self.site, self.email = site, f"scripted-{name}-{secrets.token_hex(2)}@example.com"
        context = browser.new_context(base_url=site.url, viewport={"width": 1500, "height": 860})
        context.set_default_timeout(60_000)
        # The tips make the server fetch from the internet, and nothing else may leave this machine either.
        ours = (site.url, site.backend or site.url)
        context.route(lambda url: "heidi-tips" in url or not url.startswith(ours), lambda route: route.abort())
        self.page = context.new_page()
        self.page.goto(site.api("GET", "invite")["invite_url"])
        self.page.fill("#email", self.email)
        self.page.fill("#password", secrets.token_hex(8))
        self.page.select_option("#how_find_us", index=1)
        self.page.click("button[type=submit]")
        self.page.wait_for_url(lambda url: "signup" not in url)

    @property
    def sentence(self):
        return self.page.locator(SENTENCE)

    @property
    def highlights(self):
        return self.page.locator(f"{SENTENCE} .htx-highlight")

    def label_all(self, project_id):
        self.page.goto(f"/projects/{project_id}/data")
        self.page.get_by_role("button", name="Label All Tasks").click()

    def start_labeling(self, project_id):
        """Press "Label All Tasks", and return the instructions that open."""
        self.label_all(project_id)
        dialog = self.page.locator(".lsf-modal-ls__content, .ant-modal-content, .lsf-modal__content").first
        expect(dialog).to_contain_text("The rules")
        text = dialog.inner_text()
        self.page.keyboard.press("Escape")
        expect(dialog).to_be_hidden()
        expect(self.sentence).to_be_attached()
        return text

    def open_tab(self, project_id, title):
        self.page.goto(f"/projects/{project_id}/data")
        self.page.locator(".lsf-tabs-dm__item, .lsf-tabs__item").filter(has_text=title).click()

    def follow_link(self, name):
        with self.page.context.expect_page() as opened:
            self.page.get_by_role("link", name=name).click()
        self.page = opened.value

    def row(self, words):
        return self.page.locator(".lsf-table-row").filter(has_text=words)

    def open_row(self, words):
        """Click a row of the list. The editor loads its task twice, so wait for the second time."""
        with self.page.expect_response(re.compile(r"/api/tasks/\d+\?")):
            self.row(words).get_by_text(words).first.click()
        expect(self.page.locator(".lsf-label-view__waiting")).to_have_count(0)
        expect(self.sentence).to_contain_text(words)
        self.page.wait_for_timeout(1000)

    def sees(self, words):
        return self.page.locator(".lsf-editor").get_by_text(words).locator("visible=true")

    def press(self, key):
        self.page.keyboard.press(key)

    def choose(self, key, name):
        """Press a choice's key. The editor shows a task a moment before it listens, so press again if need be."""
        radio = self.page.get_by_role("radio", name=name)

        def chosen():
            if not radio.is_checked():
                self.press(key)
            self.page.wait_for_timeout(700)
            return radio.is_checked()

        eventually(chosen)

    def drag_over(self, phrase, *, to=None):
        first, last = self.page.evaluate(_FIND, [SENTENCE, phrase])
        if to:
            phrase, last = to, self.page.evaluate(_FIND, [SENTENCE, to])[1]
        # A little inside the words at both ends, as a hand would land.
        self.page.mouse.move(first["left"] + 2, first["top"] + first["height"] / 2)
        self.page.mouse.down()
        self.page.mouse.move(last["right"] - 2, last["top"] + last["height"] / 2, steps=4)
        self.page.mouse.up()
        expect(self.highlights.filter(has_text=phrase)).to_be_visible()

    def remove_highlight(self, phrase):
        self.highlights.filter(has_text=phrase).click()
        self.press("Backspace")
        expect(self.highlights.filter(has_text=phrase)).to_have_count(0)

    def submit(self):
        saving = re.compile(r"/annotations(/\d+)?/?(\?|$)")
        with self.page.expect_response(lambda r: saving.search(r.url) and r.request.method != "GET") as answer:
            self.press("Control+Enter")
        assert answer.value.ok
        return answer.value.json()

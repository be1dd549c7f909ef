"""Take the manual's screenshots from a running `shouldknow demo`.

.venv/bin/python -m scripts.screenshots HOME
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.e2e.browser import Person
from tests.e2e.harness import Site

IMAGES = Path(__file__).parent.parent / "docs" / "images"

site = Site(sys.argv[1])
project = site.connection.project(1)
expect.set_options(timeout=60_000)

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    person = Person(site, browser, "viewer")
    page = person.page

    def shoot(name, height):
        page.set_viewport_size({"width": 1500, "height": height})
        page.wait_for_timeout(1500)
        page.screenshot(path=IMAGES / f"{name}.png")

    person.start_labeling(project.id)
    shoot("annotate", 620)

    person.open_tab(project.id, "Right for the wrong reasons")
    expect(person.row("The model is right").first).to_be_visible()
    shoot("flags", 620)

    person.open_tab(project.status().review_project, "To review")
    person.row("going by “reportedly”").first.get_by_text("Model disagrees").click()
    expect(person.sentence).to_be_visible()
    shoot("review", 700)

    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.goto(f"{site.backend}/manage/{project.id}")
    page.get_by_label("Password").fill(site.secrets["manager"])
    page.get_by_role("button", name="Log in").click()
    page.screenshot(path=IMAGES / "manager.png")

    page.get_by_role("link", name="Open today's report").click()
    expect(page.get_by_role("heading", name="What the model does not know")).to_be_visible(timeout=300_000)
    page.screenshot(path=IMAGES / "report.png")
    page.screenshot(path=IMAGES.parent.parent / "test-results" / "report.png", full_page=True)

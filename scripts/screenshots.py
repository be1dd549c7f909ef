"""Take the manual's screenshots from a freshly started `shouldknow demo`. It repairs that model.

.venv/bin/python -m scripts.screenshots HOME
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.e2e.browser import Person
from tests.e2e.harness import Site
from tests.e2e.manager import Manager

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

    manager = Manager(site, browser)
    page = manager.page
    manager.log_in(f"/manage/{project.id}")
    manager.sees("Look at the worst cause", within="#step")
    page.screenshot(path=IMAGES / "manager.png")

    manager.follow("Open today's report")
    manager.sees("What the model does not know", within="body", seconds=300)
    page.screenshot(path=IMAGES / "report.png")

    page.goto(f"/manage/{project.id}")
    manager.follow("Look at the worst cause")
    page.screenshot(path=IMAGES / "finding.png")

    manager.press("Repair it")
    manager.sees("Decide on v2", within="#step", seconds=900)
    manager.follow("Decide on v2")
    page.screenshot(path=IMAGES / "compare.png")

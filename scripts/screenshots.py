"""Take the manual's screenshots from a running `shouldknow demo`.

.venv/bin/python -m scripts.screenshots HOME
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import shouldknow
from tests.e2e.browser import Person
from tests.e2e.harness import Site

IMAGES = Path(__file__).parent.parent / "docs" / "images"

site = Site(sys.argv[1])
project = site.connection.project(1)
expect.set_options(timeout=60_000)

with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
    person = Person(site, playwright.chromium.launch(executable_path=shutil.which("chromium")), "viewer")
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
    person.row("leans on “reportedly”").first.get_by_text("Right for the wrong reasons").click()
    expect(person.sentence).to_be_visible()
    shoot("review", 700)

    shouldknow.write_report(project.diagnose(), folder, title="shouldknow demo")
    page.set_content((Path(folder) / "report.html").read_text())
    page.set_viewport_size({"width": 1100, "height": 1000})
    page.screenshot(path=IMAGES / "report.png")

"""The processor time that Chromium takes to open a report, and to search and sort its items."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.printing import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="a report.html, such as one that diagnose_scale leaves in the cache")
    address = parser.parse_args().report.resolve().as_uri()
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        steps = {
            "Open": lambda: page.goto(address, timeout=0),
            "First search": lambda: page.fill("[name=search]", "word12"),
            "Next search": lambda: page.fill("[name=search]", "word1"),
            "Sort": lambda: page.select_option("[name=order]", "f1"),
        }
        rows, spent = [], 0.0
        for name, step in steps.items():
            step()
            metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
            rows.append((name, metrics["TaskDuration"] - spent, page.text_content("#shown")))
            spent = metrics["TaskDuration"]
        print_table(("Step", "CPU seconds", "Shown"), rows)


if __name__ == "__main__":
    main()

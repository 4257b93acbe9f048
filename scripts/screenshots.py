"""Redraws the README's pictures. Needs Chromium, and CALIB_REFERENCE_DATA for the first."""

import os
from pathlib import Path

from tests import browser
from tests.helpers import ROOT

FOLDER = ROOT / "assets" / "screenshots"


def save(page, name):
    page.mouse.click(700, 80)  # takes the focus ring off the last control
    page.wait_for_timeout(800)
    page.screenshot(path=FOLDER / name)


if __name__ == "__main__":
    with browser.serving() as (address, _), browser.chromium() as chromium:
        page = browser.visit(chromium, address, height=1060)
        browser.choose(page, "Or an example", "Credit (simulated)", "stSidebar")
        browser.open_page(page, "Plateaus")
        save(page, "plateaus.png")
        browser.open_page(page, "Calibration")
        browser.upload(page, Path(os.environ["CALIB_REFERENCE_DATA"]) / "midterms_2018.csv")
        browser.choose(page, "Score", "Democrat_WinProbability")
        save(page, "calibration.png")

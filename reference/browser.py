"""Opens the live view in headless Chromium."""

import contextlib
import shutil

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
FLAGS = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextlib.contextmanager
def browsing(url, width=900, height=600):
    """The page, which must ask nothing of another host, and must not fail."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page, faults = browser.new_page(viewport={"width": width, "height": height}), []
        page.on(
            "request", lambda r: r.url.startswith((url, "data:", "blob:")) or faults.append(r.url)
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.set_default_timeout(60_000)
        page.goto(url)
        yield page
        browser.close()
        assert not faults

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# The headless shell is first, because it builds no browser window for each context.
EXECUTABLE_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-proxy-server",
]


@contextmanager
def launch_chromium():
    """Yield the system's Chromium or Chrome, or else the browser that Playwright installed."""
    executables = filter(None, map(shutil.which, EXECUTABLE_NAMES))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(executables, None), args=FLAGS)
        yield browser
        browser.close()

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
LATENCY_MILLISECONDS = 150


def add_latency(page):
    """Delay every response to `page` by LATENCY_MILLISECONDS."""
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"latency": LATENCY_MILLISECONDS, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", {"offline": False, **conditions})


def assert_accessible(page):
    results = Axe().run(page, options={"runOnly": WCAG, "resultTypes": ["violations"], "preload": False})
    assert not results.violations_count, results.generate_report()


def open_step(page, site, slug="shelf", groups=4, **body):
    """Start a session, open its first step in `page`, and return the step's API representation."""
    step = site.create_first_step(slug, groups=groups, **body)
    page.goto(f"/steps/{step['id']}")
    expect(page.locator(".card")).to_have_count(len(step["clusters"]))
    return step

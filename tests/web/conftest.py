"""Fixtures for the tests of the desk and the console."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import browser, page  # noqa: F401

# Only a failing test waits this long.
expect.set_options(timeout=15_000)


@pytest.fixture
def check_accessibility():
    """Runs axe on what a page shows now, in both colour schemes."""

    def check(shown):
        for scheme in ("dark", "light"):
            shown.emulate_media(color_scheme=scheme)
            # To preload, axe copies style sheets into inline styles, which the content policy refuses.
            results = Axe().run(shown, options={"resultTypes": ["violations"], "preload": False})
            assert results.violations_count == 0, f"{scheme}: {results.generate_report()}"

    return check

"""Fixtures for the tests of the desk and the console."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.browser import browser, page  # noqa: F401


@pytest.fixture
def check_accessibility():
    """Runs all of axe's rules on what a page shows now, in both colour schemes."""

    def check(shown):
        for scheme in ("dark", "light"):
            shown.emulate_media(color_scheme=scheme)
            results = Axe().run(shown)
            assert results.violations_count == 0, f"{scheme}: {results.generate_report()}"

    return check

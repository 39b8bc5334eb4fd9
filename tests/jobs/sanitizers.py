"""In a build under a sanitizer, a report from any process fails the test."""

from contextlib import suppress

import pytest

from bench.peers import BUGLE

BUILD = BUGLE.parent.parent
COMMAND = BUILD / "sanitizing-compiler"
SANITIZED = COMMAND.exists()
CXX, *CXX_FLAGS = COMMAND.read_text().splitlines() if SANITIZED else ["g++"]


def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if SANITIZED and item.get_closest_marker("unsanitized")]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(autouse=True)
def no_sanitizer_report():
    """Tests that run side by side share the folder, so the first to end takes the blame."""
    yield
    texts = []
    for report in BUILD.glob("reports/report.*"):
        with suppress(FileNotFoundError):
            texts.append(report.rename(report.with_name(f"seen.{report.name}")).read_text())
    if texts:
        pytest.fail("\n".join(texts[:3]), pytrace=False)

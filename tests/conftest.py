import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import advisee

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="A skipped test fails the run.")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared():
    """The folder beside the project that holds the real data and its reference answers."""
    folder = Path(os.environ.get("ADVISEE_DATA", Path(__file__).parents[2] / "shared" / "data")).parent
    if not (folder / "data" / "trials").is_dir():
        pytest.skip("the real data is not beside the project, in ../shared")
    return folder


@pytest.fixture(scope="session")
def real(shared):
    return lambda name: shared / "data" / "trials" / f"{name}.csv"


@pytest.fixture(scope="session")
def loans():
    """A simulated log of choices with two conditions."""
    conditions = {"low": {}, "high": {"stickiness": 1.6}}
    return advisee.simulate("extended", people=60, trials=24, conditions=conditions, feedback=True, seed=3).table


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        yield chromium
        chromium.close()

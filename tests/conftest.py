"""One BLAS thread, Hypothesis profiles, and the rule that CI skips nothing."""

import os

# Set before NumPy loads. On matrices this small, threads only get in each other's way.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[name] = "1"

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), max_examples=2000, derandomize=False
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Hypothesis ignores --hypothesis-seed in a derandomized test."""
    if config.getoption("hypothesis_seed") is not None:
        settings.register_profile("seeded", settings.get_profile("seeded"), derandomize=False)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    is_worker = hasattr(session.config, "workerinput")
    if os.environ.get("CI") and not is_worker and reporter.stats.get("skipped"):
        reporter.write_line("\nCI allows no skipped test: install the test extra.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED

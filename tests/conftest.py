import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000)
settings.load_profile("quick")

# A job started in the background ignores Ctrl-C, and the tests that wait for one would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["cython", "numpy"])
def backend(request, monkeypatch):
    """Run the test once on each backend. A missing extension fails it."""
    monkeypatch.setenv("PERCEPTRON_EXT_BACKEND", request.param)
    return request.param


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder

import os
from contextlib import ExitStack, closing

# Tests run side by side, so thread pools would only fight. Set before numpy is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pytest
from hypothesis import settings

from helpers import SHARED_DATA
from toneburst.daemon.simulation.benches import StationBench

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if not SHARED_DATA.is_dir():
        pytest.skip("the reference data, ../shared/data, is not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def opened():
    """Closes whatever is passed through it when the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def bench_for(opened):
    """Simulated instruments in this process, so that a test can see and change the truth."""
    return lambda station: opened(StationBench(station))

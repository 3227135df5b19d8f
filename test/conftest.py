import pytest
from hypothesis import settings

from contactsim.ros.environment import stay_off_the_network

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
stay_off_the_network()


def pytest_collection_modifyitems(items):
    """One worker starts on the PTX, so that the two do not both compile the simulator."""
    items.sort(key=lambda item: item.path.name != "test_cuda.py")


@pytest.fixture(scope="session")
def compiled():
    """Fills the kernel cache, so that other processes start at once."""
    from contactsim import Simulation

    return Simulation("tomato").soft_bodies["tomato"].stress

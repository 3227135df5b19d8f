import pytest
from hypothesis import settings

from contactsim.ros.environment import stay_off_the_network

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
stay_off_the_network()


@pytest.fixture(scope="session")
def compiled():
    """Fills the kernel cache, so that other processes start at once."""
    from contactsim import Simulation

    return Simulation("tomato").soft_bodies["tomato"].stress

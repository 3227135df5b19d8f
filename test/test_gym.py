import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import contactsim.gym  # noqa: F401

NAMES = "contactsim/SoftGrasp-v0", "contactsim/Drawer-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_checker_passes(name):
    check_env(gymnasium.make(name).unwrapped)


@pytest.mark.parametrize("name", NAMES)
def test_vector_is_as_gymnasiums_own_through_its_resets(name):
    ours = gymnasium.make_vec(name, 1, max_episode_steps=3)
    theirs = gymnasium.make_vec(name, 1, "sync", max_episode_steps=3)
    assert (ours.action_space, ours.observation_space) == (
        theirs.action_space,
        theirs.observation_space,
    )
    np.testing.assert_equal(ours.reset(seed=1), theirs.reset(seed=1))
    ours.action_space.seed(0)
    for step in range(9):
        actions = ours.action_space.sample()
        result = ours.step(actions)
        np.testing.assert_equal(result, theirs.step(actions))
        assert result[0] in ours.observation_space and result[3] == [step % 4 == 2]


def test_firm_grip_lifts_the_ball_and_a_slack_one_does_not():
    worlds = gymnasium.make_vec(NAMES[0], 2)
    worlds.reset(seed=0)
    for step in range(20):
        speed = 1 if 5 <= step < 15 else 0
        _, rewards, *_ = worlds.step(np.array([[speed, -0.4], [speed, -0.95]]))
    assert rewards[0] > 0.85 and rewards[1] < 0.1


def test_drawer_is_opened_by_a_grip_alone():
    worlds = gymnasium.make_vec(NAMES[1], 2)
    worlds.reset(seed=0)
    reach, pull = np.array([0.1125, -0.2423, 0.1298]) / 0.48, np.array([-0.27, 0.58, -0.31])
    for step in range(60):
        speeds, grip = (reach, -0.1) if step < 12 else (pull * (step > 18), 0.8)
        _, _, terminated, *_ = worlds.step(np.array([[*speeds, grip], [*speeds, -0.1]]))
        if terminated.any():
            break
    assert list(terminated) == [True, False]

"""The scenes that other simulators need tuning for, at default settings."""

import pytest

from contactsim import Simulation
from reference import measures, scenes


def misses(figures):
    return [figure for figure in figures if not figure.value < figure.bound]


@pytest.mark.parametrize("scene", measures.REFERENCE)
def test_reference_scene(scene):
    assert misses(measures.REFERENCE[scene]()) == []


@pytest.mark.parametrize("heading", [0, 137])
def test_slide_in_other_directions(heading):
    assert misses(measures.slide(heading)) == []


@pytest.mark.parametrize("force", [1.0, 2.9, 3.0])
def test_pinch_on_either_side_of_the_friction_limit(force):
    assert misses(measures.weak_pinch(force)) == []


def test_press_far_past_linear_strain():
    assert misses(measures.soft_press(0.02)) == []


def test_heavy_stack_converges_at_every_step():
    sim = Simulation(scenes.heavy_stack())
    for _ in range(600):
        sim.step()
        assert sim.stats.converged


@pytest.mark.parametrize("tetrahedra", [384, 3072])
def test_soft_pinch_converges_at_every_step(tetrahedra):
    sim, converged = Simulation(scenes.soft_pinch(tetrahedra)), []
    scenes.lift_until(sim, 7, scenes.soft_squeeze, lambda: converged.append(sim.stats.converged))
    assert converged == [True] * 700


def test_shaken_pinch_reports_the_finger_force():
    sim = Simulation(scenes.pinch())
    scenes.lift_until(sim, 21.5, 5)
    assert sim.contact_wrench("hand/left_finger").force[0] == pytest.approx(-5, rel=1e-6)

"""The scenes that other simulators need tuning for, at default settings."""

import measures
import pytest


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

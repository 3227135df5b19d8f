"""One suite that every shape passes: its several descriptions are of the same solid."""

import numpy as np
import pytest
import trimesh
from pydantic import TypeAdapter, ValidationError
from pytest import approx

from contactsim import Simulation
from contactsim.model.parts import Part
from contactsim.model.zones import on_part
from contactsim.scene.description import Solid
from contactsim.scene.shapes.kinds import SHAPES

every_shape = pytest.mark.parametrize("kind", SHAPES)


def example(kind):
    """A value for its key, and that as a size."""
    for value in (0.03, (0.03, 0.08), (0.03, 0.08, 0.05), (0.03, 0.08, 0.05, 0.04)):
        try:
            return value, tuple(np.atleast_1d(TypeAdapter(SHAPES[kind].key).validate_python(value)))
        except ValidationError:
            continue
    raise AssertionError(f"{kind} needs an example")


@every_shape
def test_mass_properties_are_those_of_the_drawn_surface(kind):
    size = example(kind)[1]
    (volume, centre, gyration), surface = SHAPES[kind].bulk(size), SHAPES[kind].surface(size)
    assert surface.is_volume and volume == approx(surface.volume, rel=0.01)
    assert centre == approx(surface.center_mass, abs=1e-6)
    assert gyration == approx(surface.moment_inertia / surface.mass, rel=0.01, abs=1e-9)


@every_shape
def test_what_collides_is_what_is_drawn(kind):
    size = example(kind)[1]
    part, surface = Part("it", solids=(Solid(kind, size),)), SHAPES[kind].surface(size)
    middles, outward = surface.triangles_center, 5e-4 * surface.face_normals
    assert on_part(part, middles - outward, 0).all()
    assert not on_part(part, middles + outward, 0).any()
    if stock := SHAPES[kind].stock(size):
        corners = [
            side * np.array(s.sides) / 2 + [0, 0, s.height] for s in stock for side in (-1, 1)
        ]
        assert trimesh.PointCloud(corners).bounds == approx(surface.bounds, abs=2e-4)


def test_shape_with_no_tetrahedra_of_its_own_is_filled():
    sim = Simulation({"soft_bodies": {"it": {"cylinder": [0.02, 0.05], "cell_size": 0.02}}})
    assert sim.soft_bodies["it"].mass == approx(1000 * np.pi * 0.02**2 * 0.05, rel=0.04)

"""Gaps against Coal, patches against what they must support, and speeds that would tunnel."""

import itertools

import coal
import numpy as np
import pinocchio as pin
import pytest
import trimesh
from pytest import approx

from contactsim import Simulation
from contactsim.model.probe import Probe
from reference.scenes import G

KINDS = ("sphere", "capsule", "box", "cylinder", "mesh")


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Each kind, as a scene has it and as Coal has it."""
    path = tmp_path_factory.mktemp("meshes") / "rock.stl"
    points = np.random.default_rng(0).uniform(-0.05, 0.05, (25, 3)).astype(np.float32)
    rock = trimesh.convex.convex_hull(points)
    rock.export(path)
    vertices, triangles = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
    vertices.extend(list(np.array(rock.vertices)))
    triangles.extend([coal.Triangle(*face) for face in rock.faces.tolist()])
    return {
        "sphere": ({"sphere": 0.04}, coal.Sphere(0.04)),
        "capsule": ({"capsule": [0.02, 0.08]}, coal.Capsule(0.02, 0.08)),
        "box": ({"box": [0.05, 0.08, 0.1]}, coal.Box(0.05, 0.08, 0.1)),
        "cylinder": ({"cylinder": [0.04, 0.06]}, coal.Cylinder(0.04, 0.06)),
        "mesh": ({"mesh": path}, coal.Convex(vertices, triangles)),
        "ground": (None, coal.Halfspace(np.array([0, 0, 1.0]), 0)),
    }


PAIRS = [*itertools.combinations_with_replacement(KINDS, 2), *((kind, "ground") for kind in KINDS)]


def deepest_contacts(a, b, poses):
    """For each pose of `a`, its rotation and the gap and normal of its deepest contact with `b`."""
    others = (
        {"bodies": {"a": a, "b": {**b, "fixed": True}}} if b else {"bodies": {"a": a}, "ground": {}}
    )
    sim = Simulation({"timestep": 0.1, **others})  # a long step looks far ahead
    for position, rpy in poses:
        sim.reset()
        rotation = pin.rpy.rpyToMatrix(rpy)
        sim.bodies["a"].position, sim.bodies["a"].quaternion = (
            position,
            pin.Quaternion(rotation).coeffs(),
        )
        model = sim.engine.model
        probe = Probe(model, sim.engine.state, model.geometry.allowed, sim.timestep, 64)
        probe.look()
        found = probe.found.filled()
        yield position, rotation, found["gap"].min(), found["normal"][0]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_deepest_gap_is_coals_signed_distance(shapes, first, second):
    (a, coal_a), (b, coal_b) = shapes[first], shapes[second]
    request = coal.DistanceRequest()
    request.gjk_tolerance = request.epa_tolerance = 1e-8
    poses = np.random.default_rng(1).uniform(-1, 1, (80, 2, 3)) * [[0.08], [3]]
    for position, rotation, gap, _ in deepest_contacts(a, b, poses):
        placed = coal_a, coal.Transform3s(rotation, position), coal_b, coal.Transform3s()
        expected = coal.distance(*placed, request, coal.DistanceResult())
        if expected > 0 or "cylinder" not in (first, second):  # Coal's depths in those can be wrong
            assert gap == approx(expected, abs=1e-7)


REACH = {  # how far each shape extends along unit vectors
    "sphere": lambda d: 0.04,
    "capsule": lambda d: 0.02 + 0.04 * abs(d[:, 2]),
    "box": lambda d: abs(d) @ [0.025, 0.04, 0.05],
    "cylinder": lambda d: 0.04 * np.hypot(d[:, 0], d[:, 1]) + 0.03 * abs(d[:, 2]),
}


@pytest.mark.parametrize(("first", "second"), list(itertools.product(REACH, REACH)))
def test_no_direction_separates_better_than_the_normal(shapes, first, second):
    """Half the poses line up faces and edges, which is where simplices degenerate."""
    random = np.random.default_rng(2)
    directions = np.vstack([random.normal(size=(2000, 3)), np.eye(3), -np.eye(3)])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    poses = zip(
        random.integers(-8, 9, (80, 3)) * 0.01,
        random.integers(0, 4, (80, 3)) * np.pi / 2,
        strict=True,
    )
    poses = [*poses, *random.uniform(-1, 1, (80, 2, 3)) * [[0.08], [3]]]
    for position, rotation, gap, normal in deepest_contacts(
        shapes[first][0], shapes[second][0], poses
    ):
        d = np.vstack([normal, directions])
        separation = d @ position - REACH[first](d @ rotation) - REACH[second](d)
        assert (separation[0], separation.max()) == approx(
            (gap, gap), abs=1e-7 + 2e-3 * max(-gap, 0)
        )


SUPPORTS = {
    "ground": {"ground": {}, "bodies": {}},
    "box": {
        "bodies": {"table": {"box": [0.3, 0.3, 0.1], "position": [0, 0, -0.05], "fixed": True}}
    },
    "cylinder": {
        "bodies": {"table": {"cylinder": [0.2, 0.1], "position": [0, 0, -0.05], "fixed": True}}
    },
}


@pytest.mark.parametrize("support", SUPPORTS)
@pytest.mark.parametrize(
    ("kind", "height", "rpy", "points"),
    [
        ("sphere", 0.04, [0, 0, 0], 1),
        ("capsule", 0.02, [np.pi / 2, 0, 0.3], 2),
        ("cylinder", 0.04, [np.pi / 2, 0, 0.3], 2),
        ("cylinder", 0.03, [0, 0, 0.3], 16),
        ("box", 0.05, [0, 0, 0.3], 4),
    ],
)
def test_shapes_rest_still_on_a_full_patch(shapes, support, kind, height, rpy, points):
    scene = SUPPORTS[support]
    body = {**shapes[kind][0], "mass": 1, "position": [0.01, 0.02, height], "rpy": rpy}
    sim = Simulation({**scene, "bodies": {**scene["bodies"], "body": body}})
    sim.step(1000)
    assert sim.bodies["body"].position == approx(body["position"], abs=1e-7)
    assert len(sim.contacts) == points
    assert np.abs(sim.contacts.forces[:, 2]) == approx(G / points, rel=0.02)


@pytest.mark.parametrize(("overhang", "stays"), [(-0.002, True), (0.002, False)])
def test_box_tips_only_once_its_centre_is_past_the_edge(overhang, stays):
    box = {"box": [0.1] * 3, "position": [0.15 + overhang, 0, 0.05], "rpy": [0, 0, 0.4]}
    sim = Simulation({"bodies": {**SUPPORTS["box"]["bodies"], "box": box}})
    sim.step(1500)
    assert (sim.bodies["box"].position[2] > 0.05 - 1e-7) == stays


@pytest.mark.parametrize("kind", ["sphere", "box"])
def test_seam_between_two_tables_does_not_trip(shapes, kind):
    tables = {
        f"table{x}": {"box": [1, 1, 0.1], "position": [x, 0, -0.05], "fixed": True, "friction": 0}
        for x in (0, 1)
    }
    height = {"sphere": 0.04, "box": 0.05}[kind]
    body = {**shapes[kind][0], "position": [0.3003, 0, height], "velocity": [1, 0, 0]}
    sim = Simulation({"timestep": 0.004, "bodies": {**tables, "body": body}})
    sim.step(100)
    assert sim.bodies["body"].position == approx([0.7003, 0, height], abs=1e-5)


def test_fast_ball_does_not_pass_a_thin_plate():
    plate = {"box": [0.001, 0.1, 0.1], "position": [0.107, 0, 0], "fixed": True}
    ball = {"sphere": 0.0025, "velocity": [20, 0, 0]}
    sim = Simulation({"gravity": [0, 0, 0], "bodies": {"plate": plate, "ball": ball}})
    sim.step(20)
    assert sim.bodies["ball"].position[0] == approx(0.104, abs=1e-6)


def test_struck_ball_does_not_pass_a_plate_that_was_out_of_its_reach():
    bodies = {
        "hammer": {"sphere": 0.01, "mass": 1, "position": [-0.0126, 0, 0], "velocity": [20, 0, 0]},
        "ball": {"sphere": 0.0025},
        "plate": {"box": [0.001, 0.1, 0.1], "position": [0.008, 0, 0], "fixed": True},
    }
    sim = Simulation({"gravity": [0, 0, 0], "bodies": bodies})
    sim.step(5)
    assert sim.bodies["ball"].position[0] == approx(0.005, abs=1e-6)


def test_impulses_are_matched_across_steps():
    """Warm-started by its own last answer, a resting box takes the one obligatory iteration."""
    box = {"box": [0.1] * 3, "position": [0, 0, 0.05]}
    sim = Simulation({"gravity": [2, 1, -G], "ground": {}, "bodies": {"box": box}})
    sim.step(5)
    before = sim.contacts.forces
    sim.step()
    assert sim.stats.iterations == 1
    assert sim.contacts.sticking.all()
    assert sim.contacts.forces == approx(before, abs=1e-6)


def test_mixed_pile_comes_to_rest_with_room_for_every_contact(shapes):
    random = np.random.default_rng(2)
    bodies = {
        f"body{i}": {
            **shapes[kind][0],
            "position": [0.15 * (i % 4), 0.15 * (i // 4), 0.1],
            "rpy": random.normal(size=3),
        }
        for i, kind in enumerate(["box", "mesh"] * 14)
    }
    sim = Simulation({"timestep": 0.002, "ground": {"friction": 0.6}, "bodies": bodies})
    for _ in range(1500):
        sim.step()
        assert sim.stats.penetration < 3e-4
    assert len(sim.contacts) > 64
    assert max(np.abs(body.velocity).max() for body in sim.bodies.values()) < 1e-6
    weight = G * sum(body.mass for body in sim.bodies.values())
    assert sim.contact_wrench("ground").force[2] == approx(-weight, rel=1e-5)

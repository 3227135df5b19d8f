"""A share of the stress benchmark, and the kinds of fault that random scenes bring out."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from contactsim import Batch, Simulation
from reference import audit, random_thin, urdfs
from reference.random_scenes import random_trial
from reference.scenes import G

HARD = {
    "a rebound with friction": 287,
    "rebounds of several bodies at once": 303,
    "a rebound that a wedge forbids": 794,
    "a spinning capsule on the ground": 381,
    "a capsule that spins as a top": 359,
    "a light link that a contact held": 243,
    "a light link whipped by heavy ones": 281,
    "a light link that slides far in a step": 2071,
    "a heavy soft body on light ones": 662,
    "a jam that takes hundreds of iterations": 13,
    "a small box that lands on a corner": 4653,
    "a stiff soft body that spins": 4093,
    "a rebound through a light link between heavy things": 12225,
    "a perfect bounce of a tumbling box": 11690,
    "a light base after a blow": 15731,
    "a light slide that a contact held": 2321,
    "a light base that whirls": 2164,
    "a soft body that rebounds": 1313,
    "a soft body that is struck faster than its sound": 11567,
    "a spinning soft body whose step is halved": 3537,
    "a spinning soft body that lands": 345,
    "a soft box that tumbles by 0.28 rad a step": 229,
    "a weightless soft box that does so": 254,
    "a weightless soft body, at speeds near the solver's tolerance": 4833,
    "a light box that an overlap pushes against a heavy capsule": 15836,
    "a free robot of milligrams that spins": 19657,
    "one that lands": 19733,
}


def known(seed, reason, *marks):
    return pytest.param(seed, marks=[pytest.mark.xfail(reason=reason, strict=True), *marks])


KNOWN = [
    known(4449, "the step is given up: heavy links crush a light soft ball", pytest.mark.long),
    known(19501, "a whirling robot's energy reads up to 1.6 % high"),
    known(
        20365, "a robot gains 4 % of its energy, in steps that do not converge", pytest.mark.long
    ),
    known(24638, "an overlap deepens under a body a million times as heavy"),
    known(28577, "soft bodies that start in overlap spring back from a dent of under 1 µm"),
]


@pytest.mark.parametrize("seed", [*range(1, 35), *HARD.values(), *KNOWN])
def test_random_scene_has_no_fault(seed, tmp_path):
    verdict = audit.audit(seed, tmp_path)
    assert not verdict.faults, verdict


KNOWN_THIN = [
    known(20277, "an edge passes through a sheet", pytest.mark.long),
    known(457, "a limp sheet's triangle is crushed to a line, and its corner passes a neighbour"),
    known(476, "a stiff, light sheet that is whipped to 46 m/s gains 11 %", pytest.mark.long),
]


@pytest.mark.parametrize("seed", [*range(4), 86, 172, *KNOWN_THIN])
def test_random_cables_and_sheets_have_no_fault(seed):
    """In 86 and 172, a point skims far along a sheet before it meets it."""
    verdict = random_thin.audit(seed)
    assert not verdict.faults, verdict


def test_audit_notices_each_fault(tmp_path):
    run = audit.Run(random_trial(HARD["a rebound with friction"], tmp_path))
    run.go(np.random.default_rng(0), audit.Verdict(0, ""))
    assert run.gain() <= 0 and not run.tunnel()
    run.frames["velocity"][50:] *= 10
    run.frames["position"][-1, :, 2] = -1
    assert run.gain() > 0.01 and run.tunnel() == "body0 through ground"
    plate = run.trial.solids["body0"]
    way = np.eye(3)[plate.half.argmin()] * [[-9], [9]]
    assert audit.crosses(way, plate) and not audit.crosses(way + plate.half * 2, plate)


def brick_energy(sim, size, weight):
    brick, (x, y, z) = sim.bodies["brick"], np.square(size)
    spin = Rotation.from_quat(brick.quaternion).inv().apply(brick.angular_velocity)
    speeds = brick.velocity @ brick.velocity + spin**2 @ [y + z, x + z, x + y] / 12
    return speeds / 2 + weight * brick.position[2]


@pytest.mark.parametrize("turn", [0.01, 1, 30])
def test_tumbling_body_keeps_its_energy_however_far_it_turns_in_a_step(turn):
    brick = {"box": [1, 2, 4], "angular_velocity": np.array([1, 2, 1]) * turn / 0.02}
    sim = Simulation({"timestep": 0.02, "gravity": [0, 0, 0], "bodies": {"brick": brick}})
    start = brick_energy(sim, brick["box"], 0)
    sim.step(1000)
    assert brick_energy(sim, brick["box"], 0) == approx(start, rel=1e-9)
    assert sim.stats.turn == approx(0.02 * np.linalg.norm(sim.bodies["brick"].angular_velocity))


@pytest.mark.parametrize("friction", [0, 0.5, 5])
def test_perfect_bounces_gain_no_energy_and_without_friction_keep_it(friction):
    brick = {"box": [0.02, 0.05, 0.2], "position": [0, 0, 0.3], "rpy": [0.6, 0.3, 0]}
    brick |= {"velocity": [1, 2, 0], "restitution": 1}
    sim = Simulation({"ground": {"friction": friction}, "bodies": {"brick": brick}})
    energies = []
    for _ in range(1500):
        energies.append(brick_energy(sim, brick["box"], G))
        sim.step()
    assert max(energies) == energies[0] and sim.stats.unconverged_steps == 0
    assert friction or np.median(energies[-50:]) > 0.95 * energies[0]


def test_whirling_pendulum_gains_no_energy_alone_or_in_a_batch(tmp_path):
    """At 20 ms, its joints turn by up to a radian in a step."""
    bar = {"centre": "0.01 0 0", "inertia": (1e-6, 3e-5, 3e-5)}
    urdf = urdfs.write(
        tmp_path,
        urdfs.link("base"),
        urdfs.link("upper", mass=0.01, **bar),
        urdfs.link("lower", **bar),
        urdfs.joint("shoulder", "continuous", "base", "upper"),
        urdfs.joint("elbow", "continuous", "upper", "lower", xyz="0.02 0 0"),
    )
    joints = {name: {"passive": True} for name in ("shoulder", "elbow")}
    scene = {"timestep": 0.02, "robots": {"robot": {"urdf": urdf, "joints": joints}}}
    sim, batch = Simulation(scene), Batch(scene, 1)
    batch.step(8)
    for step in range(1, 500):
        sim.step()
        first, second = np.cumsum(list(sim.robots["robot"].position.values()))
        height = -0.01 * 0.01 * np.sin(first) - 0.02 * np.sin(first) - 0.01 * np.sin(second)
        assert height < 3e-4  # a hundredth of how far it can fall
        if step == 8:
            assert np.cumsum(batch.robots["robot"].position[0]) == approx([first, second])


@pytest.mark.parametrize("root_mass", [1, 0])
def test_small_robot_tumbles_as_a_large_one_does(root_mass, tmp_path):
    """With no gravity, size does not matter. Nor may the inertia that a massless root is given."""
    ends = []
    for size in (0.1, 1e-3, 1e-4):
        mass = 1000 * size**3
        shape = {"centre": f"{size} 0 0", "inertia": np.array([1, 2, 2.5]) * mass * size**2}
        urdf = urdfs.write(
            tmp_path,
            urdfs.link("root", mass, **shape) if root_mass else '<link name="root"/>',
            urdfs.link("arm", mass, **shape),
            urdfs.joint("hinge", "continuous", "root", "arm", xyz=f"{2 * size} 0 0"),
        )
        free = {"base": "free", "angular_velocity": [1, 2, 3]}
        scene = {"gravity": [0, 0, 0]}
        sim, _ = urdfs.load(urdf, scene, joints={"hinge": {"passive": True}}, **free)
        sim.step(500)
        ends.append(sim.engine.motion.frames["rotation"][-1].copy())
    assert ends[0] != approx(np.eye(3), abs=0.3)
    assert ends[1] == approx(ends[0], abs=1e-3) and ends[2] == approx(ends[0], abs=1e-3)


@pytest.mark.parametrize("ratio", [1, 1e2, 1e4])
def test_light_box_that_is_pushed_out_of_one_thing_is_not_pushed_into_another(ratio):
    def box(height, mass):
        return {"box": [0.02] * 3, "position": [0, 0, height], "mass": mass}

    bodies = {"light": box(0.005, 1 / ratio), "heavy": box(0.025, 1)}
    sim = Simulation({"ground": {}, "bodies": bodies})
    for _ in range(300):
        sim.step()
        assert sim.bodies["heavy"].position[2] - sim.bodies["light"].position[2] > 0.02 - 1e-6
    assert sim.bodies["light"].position[2] == approx(0.01, abs=1e-6)


@pytest.mark.parametrize("shape", [{"box": [0.012, 0.004, 0.012]}, {"cylinder": [0.002, 0.012]}])
def test_small_thing_that_lands_on_a_corner_does_not_swing_through_a_plate(shape):
    """It falls by several times its size in a step, and the blow turns it by radians."""
    plate = {"box": [1, 1, 0.001], "position": [0, 0, -0.0005], "fixed": True, "friction": 0}
    for rpy in Rotation.random(20, random_state=0).as_euler("xyz"):
        thing = shape | {"position": [0, 0, 0.2], "rpy": rpy}
        sim = Simulation({"timestep": 0.02, "bodies": {"plate": plate, "thing": thing}})
        for _ in range(30):
            sim.step()
            assert sim.bodies["thing"].position[2] > 0


@pytest.mark.parametrize("turn", [0.3, 0.6, 0.9])
def test_stiff_soft_body_that_spins_fast_keeps_its_shape(turn):
    block = {"box": [0.02, 0.01, 0.02], "cell_size": 0.007, "young": 1e9}
    block |= {"angular_velocity": np.array([1, 2, 2]) / 3 * turn / 0.005}
    sim = Simulation({"timestep": 0.005, "gravity": [0, 0, 0], "soft_bodies": {"block": block}})
    body = sim.soft_bodies["block"]
    start, masses = (
        np.linalg.norm(body.vertices - body.position, axis=1),
        sim.engine.read("node_mass"),
    )
    spin = masses @ np.cross(body.vertices, sim.engine.state.velocity)
    for _ in range(50):
        sim.step()
        assert masses @ np.cross(body.vertices, sim.engine.state.velocity) == approx(spin, rel=1e-3)
        assert np.linalg.norm(body.vertices - body.position, axis=1) == approx(start, abs=1e-5)

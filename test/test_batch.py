"""Many worlds, against Pinocchio, against `Simulation`, and against closed forms."""

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx

from contactsim import Batch, SceneError, Simulation, SimulationError
from contactsim.model.skeleton import make_skeleton
from reference import humanoids, piles, scenes
from reference.example_robots import urdf_files

ARM = scenes.GRIPPER.with_name("arm.urdf.xacro")


def ball_in_hand(**ball):
    scene = scenes.soft_sphere_pinch(3)
    scene["soft_bodies"]["ball"] |= ball
    return scene


@pytest.mark.parametrize(
    "robots",
    [
        {"arm": {"urdf": ARM, "rpy": [0.3, 0.2, 0.1], "joints": {"elbow": {"rotor_inertia": 0.2}}}},
        {"man": {"urdf": "simple_humanoid_description/simple_humanoid", "base": "free"}},
        {
            "arm": {"urdf": ARM, "base": "free", "position": [1, 2, 3]},
            "hand": {"urdf": scenes.GRIPPER, "mount": "arm/tool0", "rpy": [1, 0, 0]},
            "other": {"urdf": scenes.DATA / "inertial_rotated.urdf", "position": [-2, 0, 0]},
        },
    ],
)
def test_compiled_robot_terms_are_pinocchios(robots):
    robots = {k: r | {"urdf": urdf_files().get(r["urdf"], r["urdf"])} for k, r in robots.items()}
    engine = Simulation({"gravity": [1, -2, -9], "robots": robots}).engine
    model, state, rng = engine.model, engine.state, np.random.default_rng(0)
    skeleton = make_skeleton(model.robots.pinocchio)
    robots, data = model.robots.pinocchio, model.robots.pinocchio.createData()
    for _ in range(5):
        state.coordinates[:] = rng.normal(size=state.coordinates.shape)
        for first in skeleton.links["coordinate"][skeleton.links["ball"]]:
            state.coordinates[first : first + 4] /= np.linalg.norm(state.coordinates[first:][:4])
        state.velocity[:] = rng.normal(0, 3, state.velocity.shape)
        engine.locate()
        ours, speeds = engine.terms, state.velocity.take(model.mechanism.slot)
        pin.computeRNEADerivatives(robots, data, state.coordinates, speeds, 0 * speeds)
        placements = np.array([each.homogeneous[:3].T for each in data.oMi])
        theirs = placements, data.J.T, np.triu(data.M).T, data.tau, data.dtau_dv
        for name, found, expected in zip(ours._fields[1:], ours[1:], theirs, strict=True):
            assert found == approx(expected, abs=1e-11 * np.abs(expected).max()), name


@pytest.mark.parametrize(("scene", "steps"), [("drawer", 350), ("pneunet", 10)])
def test_script_plays_as_in_a_simulation(scene, steps):
    sim, batch = Simulation(scene), Batch(scene, 2)
    batch.step(3, worlds=0)
    batch.step(steps - 3)
    sim.step(steps)
    assert batch.time == approx([sim.time, sim.time - 3 * sim.timestep])
    for name, robot in sim.robots.items():
        many = batch.robots[name]
        states = np.hstack([many.position[0], many.velocity[0], many.effort[0]])
        assert states == approx(robot.joint_states(), abs=1e-3)
        pose = many.link_pose(robot.links[-1])
        assert np.hstack(pose)[0] == approx(np.hstack(robot.link_pose(robot.links[-1])), abs=1e-6)
    for name, body in sim.soft_bodies.items():
        assert batch.soft_bodies[name].vertices[0] == approx(body.vertices, abs=1e-6)
    for name in sim.engine.model.parts:
        wrench = np.hstack(batch.contact_wrench(name))[0]
        assert wrench == approx(np.hstack(sim.contact_wrench(name)), abs=1e-2)


def test_loop_stays_closed():
    bob = {"sphere": 0.05, "position": [0.5, 0, 0]}
    pin = {"point": ["bob", "world"], "anchor": [-0.5, 0, 0]}
    batch = Batch({"timestep": 0.01, "bodies": {"bob": bob}, "loops": {"pin": pin}}, 1)
    batch.step(35)
    position = batch.bodies["bob"].position[0]
    assert np.linalg.norm(position) == approx(0.5, abs=1e-6) and position[2] < -0.4


def test_world_depends_on_neither_its_neighbours_nor_the_threads_nor_its_past():
    scene = piles.balls_in_box(np.random.default_rng(0), [0.03] * 40, 0.2, 0.5, 0.005)

    def places(batch, world):
        batch.step(40)
        return np.array([body.position[world] for body in batch.bodies.values()])

    alone = places(Batch(scene, 1, threads=1), 0)
    crowd = Batch(scene, 5, threads=3)
    crowd.set_friction("ground", [0, 2], worlds=[0, 4])
    crowd.bodies["ball39"].place(velocity=[0, 0, -9], worlds=[1, 3])
    np.testing.assert_array_equal(places(crowd, 2), alone)
    crowd.reset([1])
    assert crowd.time == approx([0.2, 0, 0.2, 0.2, 0.2])
    np.testing.assert_array_equal(places(crowd, 1), alone)


def test_friction_and_mass_by_world_follow_coulomb():
    batch, friction, mass = Batch(scenes.cube_on_ground(0.1), 3), [0.2, 0.3, 0.6], [1, 2, 50]
    batch.set_friction("ground", friction)
    batch.set_mass("cube", mass)
    batch.reset()
    batch.bodies["cube"].place(velocity=[2, 0, 0], position=[[0, y, 0.05] for y in (1, 2, 3)])
    batch.step(100)
    assert batch.bodies["cube"].velocity[:, 0] == approx(2 - 0.1 * scenes.G * np.array(friction))
    assert batch.bodies["cube"].position[:, 1] == approx([1, 2, 3])
    assert batch.contact_wrench("cube").force[:, 2] == approx(scenes.G * np.array(mass))
    assert batch.stats.converged.all() and not batch.stats.unconverged_steps.any()


def test_link_mass_and_drive_stiffness_give_the_sag():
    batch = Batch({"robots": {"hand": scenes.gripper(0.04)}}, 2)
    batch.set_mass("hand/palm", [7, 7])
    batch.set_mass("hand/palm", 1.8, worlds=[True, False])
    batch.set_stiffness("hand/lift", 2e4, worlds=1)
    batch.step(1000)
    assert batch.robots["hand"].position[:, 0] == approx(-scenes.G * np.array([2 / 1e4, 7.2 / 2e4]))


def test_soft_parameters_are_as_if_the_scene_had_them():
    sim = Simulation(ball_in_hand(young=4e4, density=1500, friction=0.9))
    batch = Batch(ball_in_hand(), 2)
    batch.set_stiffness("ball", 4e4, 1)
    batch.set_mass("ball", sim.soft_bodies["ball"].mass, 1)
    batch.set_friction("ball", 0.9, 1)
    for height, speed, force in scenes.plan(0, 1, sim.timestep, scenes.soft_squeeze):
        for each in (sim, batch):
            each.robots["hand"].command(
                {"lift": height}, {"lift": speed}, {"left": force, "right": force}
            )
            each.step()
    errors = np.abs(batch.soft_bodies["ball"].vertices - sim.soft_bodies["ball"].vertices)
    assert errors[1].max() < 1e-6 and errors[0].max() > 1e-4


def test_commands_are_arrays_or_dictionaries_and_replace_the_last():
    batch = Batch({"gravity": [0, 0, 0], "robots": {"hand": scenes.gripper(0.2)}}, 2)
    hand = batch.robots["hand"]
    hand.command(position=[[0.1, 0.01, 0.02], [0.2, 0.03, 0.04]])
    hand.command(effort={"lift": 0.7}, worlds=1)
    batch.step(500)
    assert hand.position[0] == approx([0.1, 0.01, 0.02], abs=1e-5)
    assert hand.velocity[1, 0] == approx(0.5) and hand.effort[1, 0] == approx(0.7)
    assert hand.link_velocity("palm")[0][1] == approx([0, 0, 0.5])


def test_failed_world_stays_put_and_the_others_go_on():
    batch = Batch(ball_in_hand(), 3)
    batch.world(1).engine.state.velocity[-1] = np.nan
    start = batch.soft_bodies["ball"].vertices
    with pytest.raises(SimulationError, match=r"worlds \[1\]"):
        batch.step(3)
    assert batch.time == approx([0.03, 0, 0.03]) and list(batch.stats.converged) == [1, 0, 1]
    np.testing.assert_array_equal(batch.soft_bodies["ball"].vertices[1], start[1])
    batch.soft_bodies["ball"].place(start[1] + [0, 0, 1], worlds=1)
    batch.step()
    assert batch.soft_bodies["ball"].velocity[1] == approx([0, 0, -0.01 * scenes.G], abs=1e-6)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda b: b.robots["hand"].command(effort=np.ones((3, 2))), r"shape \(2, 3\)"),
        (lambda b: b.robots["hand"].command({"lift": 1}, effort={"left": [1, np.nan]}), "be nan"),
        (lambda b: b.robots["hand"].command({"lift": 1, "thumb": 0}), "choose from: lift"),
        (lambda b: b.reset([2]), "2 worlds"),
        (lambda b: b.step(1, [0, 0]), "each world once"),
        (lambda b: b.step(0.5), "cannot take"),
        (lambda b: b.set_mass("cube", [1, 0]), "cannot be 0"),
        (lambda b: b.set_mass("hand/base", 1), "fixed"),
        (lambda b: b.set_friction("cube", "high"), "expected numbers"),
        (lambda b: b.set_stiffness("cube", 1), "choose from: hand/lift"),
        (lambda b: b.bodies["cube"].place([1, 1, 1], [0, 0, 0, 0]), "zero"),
        (lambda b: Batch("drawer", 0), "from 1 to"),
        (lambda b: b.restore(b.snapshot(0), [0, 1]), "one snapshot or 2"),
        (lambda b: b.world(2), "2 worlds"),
    ],
)
def test_mistake_is_named_and_changes_nothing(mistake, message):
    batch = Batch(scenes.pinch(), 2)
    with pytest.raises(SceneError, match=message):
        mistake(batch)
    batch.step(20)
    assert batch.robots["hand"].position == approx(0, abs=1e-3)
    assert batch.bodies["cube"].position == approx(0, abs=1e-2)


def test_humanoids_under_random_torques_do_not_blow_up():
    batch = Batch(humanoids.SCENE, 4)
    assert humanoids.thrash(batch, 400).sound
    assert batch.stats.unconverged_steps.sum() < 16


def test_soft_world_that_is_reset_repeats_bit_for_bit():
    batch, runs = Batch(ball_in_hand(), 2), []
    for _ in range(2):
        batch.robots["hand"].command(effort={"left": 1, "right": 1})
        batch.step(10)
        runs.append(batch.soft_bodies["ball"].vertices)
        batch.reset()
    np.testing.assert_array_equal(*runs)

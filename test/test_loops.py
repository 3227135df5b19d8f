"""Closed loops, against a linkage's geometry, its energy and its statics."""

import math

import numpy as np
import pytest
from pytest import approx

from contactsim import SceneError, Simulation
from reference.scenes import G
from reference.urdfs import joint, link, load, write

CRANK, COUPLER, ROCKER, SPAN = 0.1, 0.35, 0.25, 0.3
PIN = {"anchor": [COUPLER, 0, 0], "other_anchor": [ROCKER, 0, 0]}
PASSIVE = {"passive": True}


def four_bar(folder, crank=PASSIVE, tilt="0 0 0", lengths=(CRANK, SPAN), scene=None, **options):
    """In the plane y = 0. At its zero pose all bars lie along x, and the loop is open."""
    bars = {"crank": lengths[0], "coupler": COUPLER, "rocker": ROCKER}
    urdf = write(
        folder,
        link("base"),
        *(
            link(name, 0.2, f"{size / 2} 0 0", [0.2 * size**2 / 12] * 3)
            for name, size in bars.items()
        ),
        joint("crank", "continuous", "base", "crank"),
        joint("coupler", "continuous", "crank", "coupler", xyz=f"{lengths[0]} 0 0"),
        joint("rocker", "continuous", "base", "rocker", xyz=f"{lengths[1]} 0 0", rpy=tilt),
    )
    loops = {"pin": {"point": ["robot/coupler", "robot/rocker"], **PIN}}
    joints = {"crank": {"position": -1.5, **crank}, "coupler": PASSIVE, "rocker": PASSIVE}
    return load(urdf, {"loops": loops, **(scene or {})}, joints=joints, **options)


def opening(robot):
    """By plane geometry, from the joint angles alone."""
    crank, coupler, rocker = robot.position.values()
    tip = CRANK * np.exp(1j * crank) + COUPLER * np.exp(1j * (crank + coupler))
    return abs(tip - SPAN - ROCKER * np.exp(1j * rocker))


def energy(robot):
    total = 0.0
    for name, size in (("crank", CRANK), ("coupler", COUPLER), ("rocker", ROCKER)):
        (position, quaternion), (velocity, spin) = robot.link_pose(name), robot.link_velocity(name)
        angle = 2 * math.atan2(quaternion[1], quaternion[3])
        arm = size / 2 * np.array([math.cos(angle), 0, -math.sin(angle)])
        speed = velocity + np.cross(spin, arm)
        total += 0.1 * (speed @ speed + size**2 / 12 * spin @ spin) + 0.2 * G * (position + arm)[2]
    return total


def test_four_bar_stays_closed_and_swings_for_a_minute(tmp_path):
    sim, robot = four_bar(tmp_path)
    assert robot.position["crank"] == -1.5
    openings, energies, fastest = [opening(robot)], [energy(robot)], 0
    for step in range(60_000):
        sim.step()
        openings.append(opening(robot))
        if step % 100 == 0:
            energies.append(energy(robot))
            fastest = max(fastest, abs(robot.velocity["crank"]))
    assert max(openings) < 1e-6 and fastest > 5
    assert np.ptp(energies) < 0.05 * 0.2 * G * CRANK


@pytest.mark.parametrize(
    "options",
    [{"scene": {"timestep": 0.005}}, {"rpy": [0.3, 0.5, 1]}, {"tilt": "4e-6 0 0"}],
    ids=["long steps", "turned", "an axis out of true"],
)
def test_driven_four_bar_turns_and_stays_closed(tmp_path, options):
    sim, robot = four_bar(tmp_path, {}, **options)
    robot.command(velocity={"crank": 15})
    for _ in range(round(1 / sim.timestep)):
        sim.step()
        assert opening(robot) < 1e-6 and sim.stats.converged
    assert robot.position["crank"] == approx(13.5, abs=0.3)


def test_holding_effort_is_the_slope_of_the_potential_energy(tmp_path):
    below, above = (energy(four_bar(tmp_path, {"position": -1.5 + d})[1]) for d in (-1e-3, 1e-3))
    sim, robot = four_bar(tmp_path, {})
    sim.step(500)
    assert robot.effort["crank"] == approx((above - below) / 2e-3, rel=2e-3)


def test_body_on_a_point_swings_with_a_pendulums_period():
    bob = {
        "sphere": 0.05,
        "position": [0, 0, -0.5],
        "velocity": [0.01, 0, 0],
        "angular_velocity": [0, -0.02, 0],
    }
    pin = {"point": ["bob", "world"], "anchor": [0, 0, 0.5]}
    sim = Simulation({"bodies": {"bob": bob}, "loops": {"pin": pin}})
    sim.step()
    while sim.bodies["bob"].position[0] > 0:
        sim.step()
    assert sim.time == approx(math.pi * math.sqrt((0.25 + 0.4 * 0.05**2) / (G * 0.5)), abs=2e-3)


def test_sensor_feels_a_welded_body_until_it_is_removed():
    tool = {"box": [0.1] * 3, "mass": 2, "position": [0.5, 0.1, 0.2]}
    loops = {"grip": {"weld": ["tool", "robot/tool"]}}
    bare, _ = load("ft_fixed_joint")
    sim, robot = load("ft_fixed_joint", {"bodies": {"tool": tool}, "loops": loops})
    for each in (sim, bare):
        each.step(1000)
    sensor = sim.sensors["robot/ft"]
    assert sim.bodies["tool"].position == approx(tool["position"], abs=2e-3)
    extra = np.subtract(sensor.read(), bare.sensors["robot/ft"].read())
    arm = sim.bodies["tool"].position - robot.link_pose(sensor.link.partition("/")[2]).position
    assert np.linalg.norm(extra, axis=1) == approx([2 * G, 2 * G * math.hypot(*arm[:2])], rel=5e-3)
    sim.remove("tool")
    sim.step(1000)
    assert sensor.force == approx(bare.sensors["robot/ft"].force, abs=1e-3)


def test_welded_bodies_tumble_as_one():
    spin, offset = np.array([3.0, 5, -4]), np.array([0.2, 0.1, 0])
    bodies = {
        "a": {"box": [0.1, 0.2, 0.3], "angular_velocity": spin},
        "b": {
            "box": [0.3, 0.1, 0.1],
            "angular_velocity": spin,
            "position": offset,
            "velocity": np.cross(spin, offset),
        },
    }
    sim = Simulation({"bodies": bodies, "loops": {"glue": {"weld": ["a", "b"]}}})
    sim.step(1000)
    a, b = sim.bodies.values()
    assert np.linalg.norm(a.position - b.position) == approx(np.linalg.norm(offset), abs=1e-6)
    assert a.quaternion == approx(b.quaternion, abs=1e-6) and len(sim.contacts) == 0


def test_loop_that_cannot_close_is_an_error(tmp_path):
    with pytest.raises(SceneError, match=r"loops.pin: open by 0.3 m"):
        four_bar(tmp_path, lengths=(0.1, 1.0))

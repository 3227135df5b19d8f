"""The targets that give bad arguments to the Python interface and to the commands."""

import functools
import sys
from unittest import mock

import numpy as np

from contactsim import Batch, SceneError, Simulation
from contactsim.cli.main import main
from reference.fuzzing import mutators
from reference.fuzzing.files import SCENE, good_scene, use
from reference.scenes import DATA

_VECTOR = [0.1, 0.0, 0.2]
_BALL = {"sphere": 0.02, "position": [1, 1, 1]}
_SIMULATION = [
    (lambda sim: sim.contact_wrench, {"name": "ball", "against": "ground"}),
    (
        lambda sim: sim.apply_wrench,
        {"name": "arm/tool", "force": _VECTOR, "point": _VECTOR, "duration": 0.1},
    ),
    (lambda sim: sim.apply_wrench, {"name": "pad", "torque": _VECTOR}),
    (lambda sim: sim.add, {"objects": {"bodies": {"new": _BALL}}}),
    (lambda sim: sim.add_soft_body, {"name": "new", "cell_size": 0.02, **_BALL}),
    (lambda sim: sim.remove, {"name": "wall"}),
    (
        lambda sim: sim.robots["arm"].command,
        {"position": {"turn": 1}, "effort": {"gripper": 1}, "max_effort": {"turn": 5}},
    ),
    (lambda sim: sim.robots["arm"].link_pose, {"link": "tool"}),
    (lambda sim: sim.robots["arm"].jacobian, {"link": "left", "joints": ["turn", "gripper"]}),
    (lambda sim: sim.soft_bodies["pad"].command, {"pressure": {"half": 10}}),
    (lambda sim: _setter(sim.soft_bodies["pad"], "vertices"), {"to": [_VECTOR] * 18}),
    (lambda sim: _setter(sim.bodies["ball"], "position"), {"to": _VECTOR}),
    (lambda sim: _setter(sim.bodies["bob"], "angular_velocity"), {"to": _VECTOR}),
    (lambda sim: _setter(sim.bodies["stool"], "quaternion"), {"to": [0, 0, 0, 1]}),
]
_BATCH = [
    (lambda batch: batch.reset, {"worlds": [0, 1]}),
    (lambda batch: batch.contact_wrench, {"name": "ball"}),
    (lambda batch: batch.set_friction, {"name": "ground", "friction": [1, 2]}),
    (lambda batch: batch.set_mass, {"name": "arm/tool", "mass": 1, "worlds": 1}),
    (lambda batch: batch.set_stiffness, {"name": "pad", "stiffness": 1e4}),
    (lambda batch: batch.robots["arm"].command, {"position": {"turn": [0, 1]}, "effort": [0, 1]}),
    (lambda batch: batch.bodies["ball"].place, {"position": _VECTOR, "quaternion": [0, 0, 0, 1]}),
    (lambda batch: batch.soft_bodies["pad"].command, {"pressure": {"half": 10}}),
]
_COMMANDS = [
    ["check", SCENE],
    ["run", SCENE, "--duration=0.004", "--device", "cpu", "--method", "newton:tolerance=1e-3"],
    ["run", SCENE, "--duration=0", "--vtk", "frames", "--view-port", 0],
    ["solve", DATA / "problems/pinch.npz", "--method", "newton:max_iterations=2"],
    ["plot", DATA / "recording_v1", "--only=knee", "-o", "a.png"],
    ["compare", SCENE, "--duration=-1", "--method", "newton", "-o", "a.svg"],
    ["sweep", SCENE, "a.py:run", "--vary", "gravity.2=1,2", "--workers", 1],
]


def _setter(handle, name):
    return lambda to: setattr(handle, name, to)


def _call(rng, thing, calls):
    """Python's own TypeError is clear enough for a wrong type, or a wrong keyword."""
    method, arguments = rng.choice(calls)
    try:
        method(thing)(**mutators.tree(rng, arguments))
    except TypeError as error:
        raise SceneError(error) from None


@functools.cache
def _simulation():
    return Simulation(SCENE)


def simulation(rng, folder):
    (sim := _simulation()).reset()
    try:
        _call(rng, sim, _SIMULATION)
    except SceneError:
        use(sim)
        assert np.isclose(sim.sensors["skin"].force[2], -0.5 * 9.81, rtol=0.05)  # as it was
        raise
    use(sim)


def batch(rng, folder):
    scene = good_scene() | {"sensors": {}}
    scene["robots"] = {"arm": {"urdf": scene["robots"]["arm"]["urdf"]}}
    _call(rng, worlds := Batch(scene, 2, threads=1), _BATCH)
    worlds.step(2)
    _ = worlds.bodies["ball"].quaternion, worlds.stats


def command(rng, folder):
    """Whatever it writes goes into the folder."""
    words = list(rng.choice(_COMMANDS))
    odd = [text for text in mutators.TEXTS if text != "/" and text.isprintable()]
    odd += [
        "\udcff",
        "~nobody_has_this_name/a",
        folder,
        SCENE,
        DATA / "every_tag.urdf",
        "-1",
        "nan",
    ]
    at = rng.randrange(1, len(words))
    changed = mutators.content(rng, str(words[at]).encode()).decode("latin-1").replace("\0", "")
    usable = rng.random() < 0.5 and "/" not in changed and "--dur" not in changed
    words[at] = changed if usable else rng.choice(odd)
    with mock.patch.object(sys, "argv", ["contactsim", *map(str, words)]):
        try:
            main()
        except SystemExit as ending:
            if ending.code:
                raise SceneError(f"it exits with {ending.code}") from None


TARGETS = [simulation, batch, command]

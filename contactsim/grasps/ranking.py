"""A study of grasps from start to end: isolate, sample, test and rank."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin
import trimesh
from numpy.typing import ArrayLike

from contactsim.control.end_effectors import find_tool
from contactsim.engine.arguments import check_count, check_seed
from contactsim.errors import SceneError, within
from contactsim.grasps.grasp_tests import evaluate
from contactsim.grasps.hands import find_hand, surfaces_of
from contactsim.grasps.isolation import (
    Closing,
    carrier_of,
    choose_object,
    find_closing,
    is_suction,
    isolated,
    without_arm,
)
from contactsim.grasps.sampling import antipodal, head_on, sample_grasps
from contactsim.numerics.compiler import Array
from contactsim.runtime.catalogue import pose_of
from contactsim.scene.description import transformed
from contactsim.scene.load import Source, load_scene
from contactsim.simulation import Simulation
from contactsim.support.files import replacing, user_path, writing
from contactsim.support.tables import Table
from contactsim.sweep import Row, sweep

POSE = "x", "y", "z", "qx", "qy", "qz", "qw"
_PRESS = 2.0  # radii of a cup in a second: how fast it first comes on to the object


class Grasp(NamedTuple):
    """One that was tested. What could not be measured is `None`."""

    number: int  # in the order given or sampled, from zero
    pose: list[float]  # the tool's position in m and its quaternion, in the scene's world axes
    picked_up: bool = False
    reoriented: bool = False
    grip: float | None = None  # N, with which it was tested
    least_grip: float | None = None  # N, that bears the object's weight
    shake: float | None = None  # m/s², that loses it, in its weakest direction
    twist: float | None = None  # rad/s², likewise
    peak_stress: float | None = None  # Pa, von Mises', through pick-up and reorientation
    peak_strain: float | None = None
    error: str = ""


@dataclass(frozen=True)
class Ranking:
    """What `rank_grasps` found."""

    grasps: list[Grasp]
    """The best first: by the tests that they pass, then by `shake` to 1 m/s², then by `twist`."""
    tool: str
    """The link that their poses are of."""
    closing: dict[str, float]
    """What closed the hand."""
    surface: trimesh.Trimesh
    """The object's, in world axes."""
    hand: list[Array]
    """(n, 3) each, m: the points of the open hand's shapes, in the tool's axes."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write them as a CSV file, which can be given as `poses` again."""
        rows = ([grasp.number, *grasp.pose, *grasp[2:]] for grasp in self.grasps)
        with replacing(user_path(path)) as draft, draft.open("w", 1, "utf-8", newline="") as file:
            csv.writer(file).writerows([["number", *POSE, *Grasp._fields[2:]], *rows])


def rank_grasps(
    scene: Source,
    thing: str | None = None,
    *,
    count: int = 100,
    poses: ArrayLike | str | os.PathLike[str] | None = None,
    close: Closing | None = None,
    seed: int = 0,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Ranking:
    """Test `count` sampled grasps of an object, or else your own `poses`: (n, 7) or a CSV file.

    `close` gives the effort, tension, pressure or vacuum of each joint, tendon, cavity or cup that
    closes the hand. With `output`, a folder, it resumes. The last three are as for a sweep.
    """
    check_count("count", count)
    check_seed(seed)
    whole = Simulation(loaded := load_scene(scene))
    if not any(whole.scene.gravity):
        raise SceneError("the scene needs gravity, for the object to have a weight")
    thing, closing = choose_object(whole, thing), find_closing(whole, close)
    alone = isolated(whole, loaded, thing, carrier := carrier_of(whole, closing))
    hand = find_hand(empty := Simulation(alone.without(thing)), closing)
    parts, tool = whole.engine.model.parts, f"{carrier}/{find_tool(whole.engine.model, carrier)}"
    tool = tool if tool in parts and parts[tool].frame == parts[hand.palm].frame else hand.palm
    mount = pin.XYZQUATToSE3(pose_of(empty, tool)).actInv(hand.pose)
    surface = sum(surfaces_of(whole, thing), trimesh.Trimesh())
    suction = is_suction(whole, closing)
    if poses is None:
        floor = 0.0 if whole.scene.has_ground else -np.inf
        found = sample_grasps(hand, head_on if suction else antipodal, surface, count, seed, floor)
        poses = np.round([pin.SE3ToXYZQUAT(pose * mount.inverse()) for pose in found], 7)
    setup = {"thing": thing, "closing": closing, "tool": tool, "gravity": [*whole.scene.gravity]}
    approach = suction * _PRESS * hand.length * hand.pose.rotation[:, 2]
    setup |= {"play": round(hand.length, 3), "approach": (approach.round(6) + 0.0).tolist()}
    vary = {"pose": checked_poses(poses).tolist(), "setup": [setup]}
    table = _table_in(user_path(output)) if output else None
    alone = without_arm(alone, hand.arm, thing)
    tested = sweep(alone, evaluate, vary, output=table, workers=workers, ray=ray, progress=progress)
    grasps = sorted(starmap(_grasp_of, enumerate(tested.rows)), key=_merit, reverse=True)
    shapes = [transformed(mount, shape) for shape in hand.shapes]
    return Ranking(grasps, tool, closing, surface, shapes)


def _grasp_of(number: int, row: Row) -> Grasp:
    fields: dict[str, Any] = {"error": row.error, **row.values}
    return Grasp(number, row.point["pose"], **fields)


def _merit(grasp: Grasp) -> tuple[float, ...]:
    return grasp.picked_up, grasp.reoriented, round(grasp.shake or 0), grasp.twist or 0


def _table_in(folder: Path) -> Path:
    with writing(folder):
        folder.mkdir(exist_ok=True)
    return folder / "trials.csv"


def checked_poses(poses: ArrayLike | str | os.PathLike[str]) -> Array:
    """(n, 7), with unit quaternions."""
    if isinstance(poses, str | os.PathLike):
        with within(poses):
            table = Table(user_path(poses))
            titles = {title.lower(): title for title in table.titles}
            if missing := [key for key in POSE if key not in titles]:
                raise SceneError(f"it has no column {missing[0]}; it needs {', '.join(POSE)}")
            poses = np.column_stack([table.column(titles[key]) for key in POSE])
    numbers = np.array(poses, float, ndmin=2)
    if numbers.shape[1:] != (7,) or not len(numbers) or not np.isfinite(numbers).all():
        raise SceneError(f"each pose must be seven numbers: {', '.join(POSE)}")
    lengths = np.linalg.norm(numbers[:, 3:], axis=1, keepdims=True)
    if (wrong := np.flatnonzero(np.abs(lengths - 1) > 0.05)).size:
        raise SceneError(f"the quaternion of pose {wrong[0]} is not of unit length")
    return np.c_[numbers[:, :3], numbers[:, 3:] / lengths]

"""A snapshot on disk: a NumPy archive, with a header in JSON. It goes with its scene."""

import os
from typing import Annotated

import numpy as np
from pydantic import Field, ValidationError

from contactsim.engine.engine import Snapshot
from contactsim.engine.snapshots.meshes import checksum
from contactsim.engine.snapshots.migration import from_first, from_second
from contactsim.engine.snapshots.objects import Changes, apply_changes, describe_changes
from contactsim.engine.snapshots.state import recall_state, remember_state
from contactsim.errors import SceneError, within
from contactsim.model.model import Model
from contactsim.numerics.memory import ANY, prefixed, take, under
from contactsim.numerics.npz import read_arrays, write_arrays
from contactsim.scene.load import LoadedScene
from contactsim.scene.section import Section
from contactsim.solvers.problem import Report

VERSION = 3
_Count = Annotated[int, Field(ge=0, lt=2**62)]


class _Identity(Section):
    """What must be the same in the scene that a snapshot is restored to."""

    timestep: float
    names: list[str]
    joints: list[str]
    soft_meshes: list[int]  # a checksum of each one's tetrahedra


class _Header(Section):
    identity: _Identity
    changes: Changes
    steps: _Count
    unconverged: _Count
    report: tuple[_Count, float, bool]  # a `Report`
    parameters: dict[str, float] = Field(default_factory=dict)
    substeps: _Count = 1


def write_snapshot(saved: Snapshot, first: Model, path: str | os.PathLike[str]) -> None:
    """`first` is the model of its scene, before any object came or went."""
    model = saved.model or first
    changes, objects = describe_changes(first, model)
    header = _Header(
        identity=_identity(model),
        changes=changes,
        steps=saved.steps,
        unconverged=saved.unconverged,
        report=saved.report,
        parameters=dict(saved.parameters),
        substeps=saved.substeps,
    )
    text = np.frombuffer(header.model_dump_json().encode(), np.uint8)
    arrays = prefixed("state", remember_state(saved.state)) | prefixed("objects", objects)
    write_arrays(
        path,
        {"snapshot_version": VERSION, "header": text, **arrays, **prefixed("memory", saved.memory)},
    )


def read_snapshot(path: str | os.PathLike[str], first: Model, loaded: LoadedScene) -> Snapshot:
    """For the `first` model of the scene `loaded`."""
    arrays = read_arrays(path, "a snapshot")
    with within(f"{path}: cannot be restored"):
        if (version := take(arrays, "snapshot_version", (), int)) not in range(1, VERSION + 1):
            raise SceneError(f"it has format version {version}; this release reads 1 to {VERSION}")
        try:
            header = _Header.model_validate_json(take(arrays, "header", (ANY,), np.uint8).tobytes())
        except ValidationError:
            raise SceneError("its header is damaged") from None
        objects, meshes = under("objects", arrays), header.identity.soft_meshes
        model = apply_changes(first, loaded, header.changes, objects, meshes)
        for key, ours in _identity(model):
            if getattr(header.identity, key) != ours:
                raise SceneError(
                    f"it is of another scene, which differs in its {key.replace('_', ' ')}"
                )
        arrays = from_first(arrays, model) if version == 1 else arrays
        arrays = from_second(arrays, model) if version < 3 else arrays
        state, memory = recall_state(under("state", arrays), model), under("memory", arrays)
    changed = None if model is first else model
    return Snapshot(
        header.steps,
        state,
        memory,
        Report(*header.report),
        changed,
        header.unconverged,
        header.parameters,
        header.substeps,
    )


def _identity(model: Model) -> _Identity:
    return _Identity(
        timestep=model.scene.timestep,
        names=[*model.parts],
        joints=[*model.robots.joints],
        soft_meshes=[checksum(body.mesh) for body in model.soft_bodies.values()],
    )

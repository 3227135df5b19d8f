"""Prints a line for each thing that a program can depend on. Either release runs this file."""

import contextlib
import importlib
import inspect
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

import contactsim
from contactsim.cli.main import app
from contactsim.ros.environment import stay_off_the_network
from contactsim.scene.schema import Scene
from contactsim.sensors.kinds import KINDS

PAD = {
    "robots": {"arm": {"urdf": "package://contactsim/urdf/arm.urdf.xacro"}},
    "sensors": {"pad": {"tactile": "arm/left_finger", "size": [0.02, 0.02]}},
}
_PATIENCE, _DISCOVERY = 300, 3  # s, for a node to start, and for its topics to be found


def arguments(name: str, function: Any) -> Iterator[str]:
    """Each with its place, if it has one, and its default."""
    for place, own in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if own.kind == own.KEYWORD_ONLY else place
        default = "" if callable(own.default) else f"={own.default!r}"  # as `own.empty` is
        yield f"{name}({where}: {own.name}{default})"


def members(name: str, thing: Any) -> Iterator[str]:
    for key in (key for key in dir(thing) if not key.startswith("_")):
        yield f"{name}.{key}"
        found = inspect.getattr_static(thing, key)
        if isinstance(found, property) and found.fset:
            yield f"{name}.{key} can be set"
        elif inspect.isfunction(found):
            yield from arguments(f"{name}.{key}", getattr(thing, key))


def python() -> Iterator[str]:
    sim, batch = contactsim.Simulation("tomato"), contactsim.Batch("drawer", 1)
    soft, rigid = contactsim.Batch("tomato", 1), contactsim.Batch("arch", 1)
    sim.add_body("brick", box=[0.1, 0.1, 0.1], position=[2, 2, 0.05])
    sim.step()
    things = {
        "Simulation": sim,
        "Robot": sim.robots["arm"],
        "Body": sim.bodies["brick"],
        "SoftBody": sim.soft_bodies["tomato"],
        "Sensor": sim.sensors["wrist"],
        "TactileSensor": contactsim.Simulation(PAD).tactile_sensors["pad"],
        "Contacts": sim.contacts,
        "Stats": sim.stats,
        "Batch": batch,
        "Batch.Robot": batch.robots["arm"],
        "Batch.Body": next(iter(rigid.bodies.values())),
        "Batch.SoftBody": soft.soft_bodies["tomato"],
        "Batch.Stats": batch.stats,
    }
    for name, thing in things.items():
        yield from members(name, thing)
    yield from (f"Stats.times[{stage}]" for stage in sim.stats.times)


def imports(release: Path) -> Iterator[str]:
    """All that the release's manual, examples and launch files import, with its members."""
    files = [
        *release.glob("docs/*.md"),
        *release.glob("examples/*.py"),
        *release.glob("launch/*.py"),
    ]
    text = "\n".join(file.read_text("utf-8") for file in files)
    shown = re.findall(r"from (contactsim[\w.]*) import ([\w, ]+)", text)
    for module, names in [*shown, ("contactsim", "Simulation, Batch")]:
        for name in names.replace(",", " ").split():
            with contextlib.suppress(ImportError, AttributeError, TypeError, ValueError):
                found = getattr(importlib.import_module(module), name)
                yield f"{module}.{name}"
                if getattr(found, "__module__", "").startswith("contactsim"):
                    yield from arguments(f"{module}.{name}", found)
                    if inspect.isclass(found) and name != "Method":  # whose are the engine's
                        yield from members(f"{module}.{name}", found)


def commands() -> Iterator[str]:
    for name, command in typer.main.get_command(app).commands.items():
        for own in command.params:
            yield from (f"contactsim {name} {flag}={own.default!r}" for flag in own.opts)


def scene_keys() -> Iterator[str]:
    """Each with its default and its choices."""

    def under(path: str, node: dict[str, Any], named: dict[str, Any]) -> Iterator[str]:
        named = node.get("$defs", named)
        node = named[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        yield from (f"{path}: {choice}" for choice in node.get("enum", ()))
        for key, own in node.get("properties", {}).items():
            yield f"{path}.{key}" + f"={own.get('default')!r}" * ("$ref" not in own)
            yield from under(f"{path}.{key}", own, named)
        for own in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
            if isinstance(own, dict):
                yield from under(path, own, named)

    yield from under("scene", Scene.model_json_schema(), {})
    for kind in KINDS.values():
        yield from under("scene.sensors", kind.keys.model_json_schema(), {})


def node(scene: str) -> Iterator[str]:
    """Its topics, services and parameters."""
    import rclpy
    from rclpy.parameter_client import AsyncParameterClient

    command = [sys.executable, "-m", "contactsim", "node", scene, "--paused"]
    with rclpy.init(args=[]), subprocess.Popen(command, stdout=sys.stderr) as process:
        try:
            peer = rclpy.create_node("peer")
            client = AsyncParameterClient(peer, "contactsim")
            client.wait_for_services(_PATIENCE)
            rclpy.spin_until_future_complete(peer, listed := client.list_parameters(), None, 60)
            time.sleep(_DISCOVERY)
            yield from (f"parameter {name}" for name in listed.result().result.names)
            for role in ("publisher", "subscriber", "service"):
                for topic, kinds in getattr(peer, f"get_{role}_names_and_types_by_node")(
                    "contactsim", "/"
                ):
                    yield f"{scene}: {role} {topic} {kinds}"
        finally:
            process.terminate()


if __name__ == "__main__":
    stay_off_the_network()
    lines = {*python(), *imports(Path(sys.argv[1])), *commands(), *scene_keys()}
    for scene in ("tomato", "pneunet", "arch", "hand_ball"):
        lines |= {*node(scene)}
    print("\n".join(sorted(lines)))

"""The commands and their options. Each imports what it needs when it runs, to keep --help quick."""

import contextlib
import importlib.util
import logging
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from contactsim.errors import DeviceError, SceneError, SimulationError

app = typer.Typer(
    help="A simulator for grasping: URDF robots and soft objects, with exact friction.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Scene = Annotated[
    str, typer.Argument(help="A scene file, a URDF or xacro, or a bundled scene's name.")
]
Device = Annotated[str | None, typer.Option(help="cpu or cuda. By default, the scene's.")]
Mode = Annotated[str, typer.Option(help="realtime, or fast: as fast as it can.")]


@app.command()
def demo(device: Device = None, mode: Mode = "fast") -> None:
    """Start the ROS 2 node, and have an arm pick up a soft tomato and weigh it."""
    _require_ros()
    from contactsim.cli.demo import run_demo

    raise typer.Exit(run_demo(device, mode))


@app.command()
def node(
    scene: Scene,
    device: Device = None,
    mode: Mode = "realtime",
    speed: Annotated[float, typer.Option(help="Simulated seconds to a second, in realtime.")] = 1.0,
    paused: Annotated[bool, typer.Option("--paused", help="Start paused.")] = False,
) -> None:
    """Run a scene as a ROS 2 node. Anything from --ros-args on goes to ROS."""
    _require_ros()
    from contactsim.ros.node import Options, run_node

    run_node(Options(scene, device or "", mode, speed, paused), _split_arguments()[1])


@app.command()
def run(
    scene: Scene,
    duration: Annotated[float, typer.Option(help="Seconds to simulate.")] = 1.0,
    device: Device = None,
) -> None:
    """Simulate a scene without ROS, and print where things end up."""
    from contactsim.cli.run import run_scene

    run_scene(scene, duration, device)


@app.command()
def check(scene: Scene) -> None:
    """Load a scene or URDF, and report what was found, repaired and ignored."""
    from contactsim.cli.check import check_scene

    check_scene(scene)


def main() -> None:
    with _plain_errors():
        app(_split_arguments()[0], prog_name="contactsim")


def node_main() -> None:
    """The executable `contactsim_node`, which ROS parameters alone configure."""
    with _plain_errors():
        _require_ros()
        from contactsim.ros.node import Options, run_node

        own, for_ros = _split_arguments()
        if own:
            raise SceneError(
                "contactsim_node takes ROS parameters, as in: --ros-args -p scene:=tomato"
            )
        run_node(Options(), for_ros)


def _split_arguments() -> tuple[list[str], list[str]]:
    """Ours, and those of ROS."""
    first = [*sys.argv, "--ros-args"].index("--ros-args")
    return sys.argv[1:first], sys.argv[first:]


def _require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise SceneError(
            "this command needs ROS 2: source an installation, or install contactsim with its "
            "'ros' extra (in its folder: pip install '.[ros]')"
        )


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    """One line and no traceback. A user's mistake exits with 2, a failed simulation with 1."""
    logging.basicConfig(format="%(message)s")
    try:
        yield
    except (SceneError, DeviceError, SimulationError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, SimulationError) else 2)
    except KeyboardInterrupt:
        sys.exit(130)

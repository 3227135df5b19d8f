"""The commands and their options. Each imports what it needs when it runs, to keep --help quick."""

from pathlib import Path
from typing import Annotated

import typer

from contactsim.cli.process import plain_errors, require_ros, split_arguments
from contactsim.errors import SceneError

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
Method = Annotated[
    str,
    typer.Option(
        help="Such as newton, macklin, todorov, lcp, ccp or penalty, with any options as in "
        "ccp:omega=0.5,sweep=jacobi. By default, the scene's."
    ),
]
View = Annotated[
    bool, typer.Option("--view", help="Serve a live view to a browser on this machine.")
]
Record = Annotated[str, typer.Option(help="Write a rosbag2 to this new folder.", metavar="FOLDER")]
SaveProblem = Annotated[
    str,
    typer.Option(help="Write a step that fails or does not converge to it.", metavar="FILE.npz"),
]
Port = Annotated[int, typer.Option(help="Of the view. If it is taken, the next free one is used.")]
Threads = Annotated[int, typer.Option(help="That share the work on soft bodies.")]
Workers = Annotated[
    int | None, typer.Option(help="Trials at a time. By default, one for each processor.")
]
Ray = Annotated[str | None, typer.Option(help="Run on the Ray cluster there.", metavar="ADDRESS")]
_FOR_EVER = 1e9  # s


@app.command()
def demo(
    device: Device = None,
    mode: Annotated[
        str, typer.Option(help="realtime or fast. By default fast, unless with --view.")
    ] = "",
    view: View = False,
    record: Record = "",
    method: Method = "",
) -> None:
    """Start the ROS 2 node, and have an arm pick up a soft tomato and weigh it."""
    require_ros()
    from contactsim.cli.demo import run_demo

    raise typer.Exit(
        run_demo(device, mode or ("realtime" if view else "fast"), view, record, method)
    )


@app.command()
def node(
    scene: Scene,
    device: Device = None,
    mode: Annotated[
        str, typer.Option(help="realtime, fast, or lockstep: a tick for each command.")
    ] = "realtime",
    speed: Annotated[float, typer.Option(help="Simulated seconds to a second, in realtime.")] = 1.0,
    paused: Annotated[bool, typer.Option("--paused", help="Start paused.")] = False,
    view: View = False,
    view_port: Port = 8080,
    record: Record = "",
    control_period: Annotated[
        float, typer.Option(help="Seconds a tick. By default, one step.")
    ] = 0.0,
    priority: Annotated[int, typer.Option(help="Real-time priority, from 1 to 99.")] = 0,
    cpu: Annotated[int, typer.Option(help="The processor to stay on.")] = -1,
    busy_wait: Annotated[
        bool, typer.Option("--busy-wait", help="Keep time without sleeping.")
    ] = False,
    time_budget: Annotated[float, typer.Option(help="Seconds that a solve may take.")] = 0.0,
    watchdog: Annotated[
        float, typer.Option(help="Seconds without a command that stop a robot.")
    ] = 0.0,
    lockstep_robots: Annotated[
        str, typer.Option(help="Robots, as a,b, that a tick waits for.")
    ] = "",
    joy_mapping: Annotated[str, typer.Option(help="A file like config/teleop/joy.yaml.")] = "",
    method: Method = "",
    save_problem: SaveProblem = "",
    threads: Threads = 1,
) -> None:
    """Run a scene as a ROS 2 node. Anything from --ros-args on goes to ROS."""
    given = {**locals(), "device": device or ""}
    require_ros()
    from contactsim.ros.node import Options, run_node

    run_node(Options(**given), split_arguments()[1])


@app.command()
def run(
    scene: Scene,
    duration: Annotated[
        float | None,
        typer.Option(help="Seconds to simulate: the script's, or 1; with --view, for ever."),
    ] = None,
    device: Device = None,
    view: View = False,
    view_port: Port = 8080,
    record: Record = "",
    vtk: Annotated[
        str,
        typer.Option(
            help="Write the soft bodies to this new folder, for ParaView.", metavar="FOLDER"
        ),
    ] = "",
    method: Method = "",
    save_problem: SaveProblem = "",
    threads: Threads = 1,
) -> None:
    """Simulate a scene without ROS, and print where things end up."""
    from contactsim.cli.run import run_scene

    if duration is None and view:
        duration = _FOR_EVER
    run_scene(scene, duration, device, view, view_port, record, vtk, method, save_problem, threads)


@app.command()
def teleop(
    robot: Annotated[
        str | None, typer.Option(help="By default, the first that has a tool.")
    ] = None,
    speed: Annotated[float, typer.Option(help="Of the tool, in m/s.")] = 0.1,
) -> None:
    """Drive a running node's arm and gripper from the keyboard."""
    require_ros()
    from contactsim.cli.teleop import run_teleop

    run_teleop(robot, speed, split_arguments()[1])


@app.command()
def plot(
    recording: Annotated[Path, typer.Argument(help="A folder that --record wrote.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A PNG, SVG or PDF file. By default, RECORDING.png."),
    ] = None,
    only: Annotated[str, typer.Option(help="Only the lines whose labels have this in them.")] = "",
) -> None:
    """Draw the forces and joints of a recording."""
    from contactsim.cli.plot import plot_recording

    plot_recording(recording, output, only)


@app.command()
def replay(
    recording: Annotated[Path, typer.Argument(help="A folder that --record wrote.")],
    scene: Annotated[
        str | None, typer.Option(help="A changed scene, in place of the recording's own.")
    ] = None,
    view: View = False,
    view_port: Port = 8080,
    record: Record = "",
    device: Device = None,
    method: Method = "",
    threads: Threads = 1,
) -> None:
    """Run a recording's commands again. Exits with 1 if the same scene gives other results."""
    from contactsim.cli.replay import Options, replay_recording

    options = Options(
        device=device or "",
        mode="realtime" if view else "fast",
        view=view,
        view_port=view_port,
        record=record,
        method=method,
        threads=threads,
    )
    raise typer.Exit(0 if replay_recording(recording, scene, options) else 1)


@app.command()
def compare(
    scene: Scene,
    method: Annotated[
        list[str] | None,
        typer.Option(help="Once for each, as for run; or a,b. By default, all that fit."),
    ] = None,
    duration: Annotated[
        float | None, typer.Option(help="Seconds to simulate: the script's, or 1.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A PNG, SVG or PDF file; else SCENE_methods.png."),
    ] = None,
) -> None:
    """Run a scene under several methods, print their figures, and draw how they converge."""
    from contactsim.cli.compare import compare_methods

    compare_methods(scene, method or [], duration, output)


@app.command()
def sweep(
    scene: Scene,
    function: Annotated[
        str, typer.Argument(help="FILE.py or FILE.py:function. It is given a new Simulation.")
    ],
    vary: Annotated[
        list[str],
        typer.Option(
            help="KEY=a,b,c or KEY=start:stop:count, once for each key: a dotted path in the "
            "scene, or an argument of the function."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A CSV file. Its journal is kept beside it.")
    ] = Path("results.csv"),
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Run a function over a grid of parameters, or resume. Exits with 1 if a point fails."""
    from contactsim.cli.sweep import run_sweep

    raise typer.Exit(0 if run_sweep(scene, function, vary, output, workers, ray) else 1)


@app.command()
def fit(
    scene: Scene,
    data: Annotated[
        list[Path], typer.Argument(help="A CSV file or a rosbag2, for each experiment.")
    ],
    vary: Annotated[
        list[str], typer.Option(help="KEY or KEY=LOW:HIGH, for each: a dotted path in the scene.")
    ],
    names: Annotated[
        list[str] | None,
        typer.Option("--map", help="COLUMN=SIGNAL or /TOPIC=NAME, where the scene's name differs."),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Only the signals whose names have this in them.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The fitted scene. A plot is put beside it.")
    ] = Path("fitted.yaml"),
) -> None:
    """Find the values of a scene that make it match measured signals."""
    from contactsim.cli.fit import run_fit

    run_fit(scene, data, vary, names or [], only or [], output)


@app.command()
def grasps(
    scene: Scene,
    thing: Annotated[
        str | None, typer.Option("--object", help="By default, the only one that is loose.")
    ] = None,
    count: Annotated[int, typer.Option(help="Of grasps to sample.")] = 100,
    poses: Annotated[
        Path | None, typer.Option(help="A CSV file of your own: x, y, z, qx, qy, qz and qw.")
    ] = None,
    close: Annotated[
        list[str] | None,
        typer.Option(help="NAME=EFFORT, for each joint, tendon, cavity or cup that grips."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the sampling.")] = 0,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder for the table and the picture.")
    ] = Path("grasps"),
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Test many grasps of an object, and rank them, or resume."""
    given = dict(locals())
    from contactsim.cli.grasps import run_grasps

    raise typer.Exit(0 if run_grasps(**given) else 1)


@app.command()
def solve(
    file: Annotated[Path, typer.Argument(help="A saved problem (.npz), or one of FCLIB (.hdf5).")],
    method: Annotated[
        str, typer.Option(help="As for run. By default, the one that the file names, or newton.")
    ] = "",
    device: Annotated[str, typer.Option(help="cpu or cuda.")] = "cpu",
) -> None:
    """Solve one step's problem. Exits with 1 if it does not converge."""
    from contactsim.cli.solve import solve_file

    raise typer.Exit(0 if solve_file(file, method, device) else 1)


@app.command()
def check(scene: Scene) -> None:
    """Load a scene or URDF, and report what was found, repaired and ignored."""
    from contactsim.cli.check import check_scene

    check_scene(scene)


def main() -> None:
    """Run the `contactsim` command."""
    with plain_errors():
        app(split_arguments()[0], prog_name="contactsim")


def node_main() -> None:
    """The executable `contactsim_node`, which ROS parameters alone configure."""
    with plain_errors():
        require_ros()
        from contactsim.ros.node import Options, run_node

        own, for_ros = split_arguments()
        if own:
            raise SceneError(
                "contactsim_node takes ROS parameters, as in: --ros-args -p scene:=tomato"
            )
        run_node(Options(), for_ros)

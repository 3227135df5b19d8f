"""Sweeps. Most run in this process, through a stand-in for Ray's cluster, since a worker is slow
to start. The stand-in's jobs are serialised as Ray does it."""

import csv
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from contactsim import SceneError, SimulationError
from contactsim.cli.sweep import run_sweep
from contactsim.scene.load import bundled_scenes, load_scene
from contactsim.sensors.build import with_checked_sensors
from contactsim.sweep import sweep
from contactsim.sweep.grid import read_axes
from contactsim.sweep.journal import Journal
from contactsim.sweep.keys import with_values
from reference.local_ray import on_local_ray

pytestmark = pytest.mark.usefixtures("compiled")
DATA = Path(__file__).parent / "data"
BALL = {"timestep": 0.01, "bodies": {"ball": {"sphere": 0.1, "mass": 1}}}
FALL = """
def fall(sim, steps=1):
    sim.step(steps)
    return {"speed": -sim.bodies["ball"].velocity[2]}
"""
FRAGILE = """
import os, signal
from pathlib import Path

def run(sim, case):
    with open("calls", "a") as calls:
        print(case, file=calls)
    if case == "once" and Path("calls").read_text().count(case) == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if case == "always":
        os._exit(7)
    return case
"""
SLOW = """
import os, time
from pathlib import Path

def run(sim, k):
    with open("calls", "a") as calls:
        print(k, file=calls)
    if k == 2 and not Path("pid").exists():
        Path("draft").write_text(str(os.getpid()))
        os.rename("draft", "pid")
        time.sleep(60)
    return k * k
"""


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("ball.yaml").write_text(json.dumps(BALL))
    Path("fall.py").write_text(FALL)


class StandIn:
    """The calls that a sweep makes of Ray. `losses` are errors to raise, by the job's `steps`."""

    def __init__(self, ray, monkeypatch):
        self.losses, self.calls, self.connected, self._pickle = {}, [], None, ray.cloudpickle
        for name, call in {
            "init": lambda address: setattr(self, "connected", address),
            "shutdown": lambda: setattr(self, "connected", None),
            "wait": lambda references: (references[-1:], references[:-1]),
            "cancel": lambda reference, force: None,
            "get": self._get,
        }.items():
            monkeypatch.setattr(ray, name, call)
        monkeypatch.setattr(
            ray.remote_function.RemoteFunction,
            "_remote",
            lambda task, args, **_: self._pickle.dumps((task._function, *args)),
        )

    def _get(self, reference):
        function, job = self._pickle.loads(reference)
        self.calls.append(steps := job.arguments.get("steps"))
        if self.losses.get(steps):
            raise self.losses[steps].pop()
        return self._pickle.loads(self._pickle.dumps(function(job)))


@pytest.fixture
def cluster(monkeypatch):
    return StandIn(pytest.importorskip("ray"), monkeypatch)


def run(vary, function="fall.py", scene="ball.yaml", **options):
    return sweep(scene, function, vary, **{"output": "out.csv", "ray": "stand-in"} | options)


def table():
    return list(csv.DictReader(Path("out.csv").read_text().splitlines()))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("5e4, 1e5,-2.5E-3", [5e4, 1e5, -2.5e-3]),
        ("1:7:3,10", [1, 4, 7, 10]),
        ("-0.1:0.3:5", [-0.1, 0.0, 0.1, 0.2, 0.3]),
        ("[0,0,1e-1],[1,2,3]", [[0, 0, 0.1], [1, 2, 3]]),
        ("true,ccp,'1:2:3','5e4'", [True, "ccp", "1:2:3", "5e4"]),
    ],
)
def test_values_are_read(text, values):
    assert repr(read_axes([f"k={text}"])) == repr({"k": values})


@pytest.mark.parametrize("texts", ["k", "=1", "k=1:5", "k=1:5:0", "k=1:5:2.5", "k=[1", "k=1 k=2"])
def test_bad_values_are_refused(texts):
    with pytest.raises(SceneError, match=r"^(expected KEY|k\b)"):
        read_axes(texts.split())


@pytest.mark.parametrize("name", bundled_scenes())
def test_a_change_leaves_the_rest_of_a_scene_alone(name):
    scene = with_checked_sensors(load_scene(name).scene)
    changed = with_values(scene, {"gravity.2": -1})
    assert changed == scene.model_copy(update={"gravity": (*scene.gravity[:2], -1)})
    assert changed.has_ground == scene.has_ground


def test_a_name_may_have_a_dot():
    scene = with_values(load_scene("tomato").scene, {r"robots.arm.joints.j\.0.position": 1})
    assert scene.robots["arm"].joints["j.0"].position == 1


@pytest.mark.parametrize(
    ("vary", "function", "message"),
    [
        ({"bodies.bal.mass": [1]}, "fall.py", "choose from: ball"),
        ({"bodies.ball.mas": [1]}, "fall.py", "unknown key 'mas'"),
        ({"bodies.ball.mass": [1, -1]}, "fall.py", "mass=-1: .*greater than 0"),
        ({"gravity.3": [1]}, "fall.py", "choose from: 0, 1, 2"),
        ({"timestep.x": [1]}, "fall.py", "single value"),
        ({"gravity": [[0, 0, 1]], "gravity.2": [1]}, "fall.py", "part of gravity"),
        ({"bodies.b": [{"sphere": 1}, {"mesh": "gone.stl"}]}, "fall.py", "no such file"),
        ({"step": [1]}, "fall.py", "not an argument of fall"),
        ({"steps": []}, "fall.py", "no values"),
        ({"steps": 3}, "fall.py", "expected a list"),
        ({"steps": [1]}, "fall.py:rise", "choose from: fall"),
        ({"steps": [1]}, "gone.py", "gone.py: No such file"),
        ({"steps": [1]}, lambda sim: 1, "top level"),
    ],
)
def test_mistake_is_found_before_any_work(vary, function, message):
    with pytest.raises(SceneError, match=message):
        run(vary, function, ray=None)
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(sim, force): pass", "missing .* 'force'"),
        ("def f(sim): pass\ndef g(sim): pass", "choose from: f, g"),
        ("def f(:", "SyntaxError"),
        ("from contactsim.sweep import sweep\nsweep('tomato', __file__, {})", "__main__"),
    ],
)
def test_mistake_in_the_file_is_explained(source, message):
    Path("f.py").write_text(source)
    with pytest.raises(SceneError, match=message):
        run({"timestep": [0.1]}, "f.py", ray=None)


def test_grid_gives_free_fall_and_a_wider_one_reuses_it(cluster):
    run({"gravity.2": np.array([-1, -4]), "steps": [2]})
    seen = []
    wider = run({"steps": [2, 5], "gravity.2": [-1.0, -4.0]}, progress=lambda *n: seen.append(n))
    assert [float(row["speed"]) for row in table()] == approx([0.02, 0.08, 0.05, 0.2])
    assert [row.reused for row in wider.rows] == [True, True, False, False]
    assert (cluster.calls, seen) == ([2, 2, 5, 5], [(2, 4), (3, 4), (4, 4)])
    assert cluster.connected is None


def test_results_errors_and_text_are_kept_as_they_are(cluster, capsys):
    Path("f.py").write_text(
        "import numpy as np\n"
        "def f(sim, k):\n"
        "    one = {'k': np.int8(3), 'b': np.True_, 's': '[/red], :x:'}\n"
        "    return [one, np.float32(0.5), np.zeros(2), None][k]\n"
    )
    assert not run_sweep("ball.yaml", "f.py", ["k=0:4:5"], Path("out.csv"), None, "stand-in")
    rows = table()
    assert list(rows[0].values()) == ["0", "3", "True", "[/red], :x:", "", ""]
    assert (rows[0]["result.k"], rows[1]["result"]) == ("3", "0.5")
    assert "not ndarray" in rows[2]["error"] and "returned nothing" in rows[3]["error"]
    assert rows[4]["error"] == "IndexError: list index out of range (f.py, line 4)"
    assert re.search(r"\[/red\], :x:.*5 points, 0 reused, 3 failed", capsys.readouterr().out, re.S)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("ball.yaml", "0.01", "0.02"),
        ("fall.py", "-sim", "sim"),
        ("neighbour.py", "1", "2"),
        ("robot.urdf", 'lower="-2"', 'lower="-1"'),
    ],
)
def test_results_of_other_inputs_are_not_reused(cluster, caplog, file, old, new):
    Path("neighbour.py").write_text("SCALE = 1")
    Path("fall.py").write_text(f"import neighbour\n{FALL}")
    Path("robot.urdf").write_text((DATA / "ft_fixed_joint.urdf").read_text())
    Path("ball.yaml").write_text(json.dumps(BALL | {"robots": {"r": {"urdf": "robot.urdf"}}}))
    assert [run({"steps": [1]}).rows[0].reused for _ in range(2)] == [False, True]
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert not run({"steps": [1]}).rows[0].reused
    assert "Not used: 1 earlier" in caplog.text


@pytest.mark.parametrize("name", ["out.csv", "out.csv.journal"])
def test_unrelated_file_is_left_alone(name):
    Path(name).write_text("mine")
    with pytest.raises(SceneError, match="choose another output"):
        run({"steps": [1]}, ray=None)
    assert [path.read_text() for path in Path().glob("out*")] == ["mine"]


def test_edited_table_is_left_alone(cluster):
    run({"steps": [1]})
    Path("out.csv").write_text("notes")
    with pytest.raises(SceneError, match="not as this sweep left it"):
        run({"steps": [1]})
    assert Path("out.csv").read_text() == "notes"


def test_journal_of_version_1_is_resumed_despite_a_torn_line(cluster):
    journal = Path("out.csv.journal")
    journal.write_bytes((DATA / "sweep_v1.journal").read_bytes() + b'{"job": "01')
    results = run({"steps": [1, 2, 3]})
    assert [row.values["speed"] for row in results.rows] == approx([0.0981, 0.1962, 0.2943])
    assert cluster.calls == [3]
    assert len([json.loads(line) for line in journal.read_text().splitlines()]) == 6


def test_journal_that_is_newer_or_in_use_is_refused():
    with open("out.csv.journal", "a+b") as file:
        Journal(file)
        with pytest.raises(SceneError, match="another sweep"):
            run({"steps": [1]}, ray=None)
    Path("out.csv.journal").write_text('{"format": "contactsim sweep", "version": 2}\n')
    with pytest.raises(SceneError, match="version 2"):
        run({"steps": [1]}, ray=None)


@pytest.mark.long
def test_local_worker_that_dies_is_replaced_and_only_its_point_is_blamed():
    Path("f.py").write_text(FRAGILE)
    results = run({"case": ["always", "once", "fine"]}, "f.py", ray=None, workers=2)
    assert [row.error for row in results.rows] == ["its worker died 3 times: exit status 7", "", ""]
    assert sorted(Path("calls").read_text().split()) == [*["always"] * 3, "fine", "once", "once"]


def test_workers_that_cannot_start_blame_no_point(monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(SimulationError, match="die as they start"):
        run({"steps": [1]}, ray=None)


def test_killed_command_takes_its_worker_with_it_and_is_resumed(cluster):
    Path("f.py").write_text(SLOW)
    arguments = "-m contactsim sweep ball.yaml f.py --vary k=1:3:3 --workers 1 -o out.csv"
    with subprocess.Popen([sys.executable, *arguments.split()], stderr=subprocess.PIPE) as command:
        try:
            wait_until(Path("pid").exists)
        finally:
            command.send_signal(signal.SIGKILL)
        assert b"1/3 points" in command.stderr.read()
    wait_until(lambda: not is_running(Path("pid").read_text()))
    run({"k": [1, 2, 3]}, "f.py", workers=1)
    assert [row["result"] for row in table()] == ["1", "4", "9"]
    assert Path("calls").read_text().split() == ["1", "2", "2", "3"]


def test_task_that_ray_loses_is_retried_and_a_failed_point_is_run_next_time(cluster):
    from ray.exceptions import NodeDiedError, WorkerCrashedError

    cluster.losses = {1: [NodeDiedError("gone")], 2: [WorkerCrashedError()] * 3}
    assert [row.point for row in run({"steps": [1, 2, 3]}).failed] == [{"steps": 2}]
    assert sorted(cluster.calls) == [1, 1, 2, 2, 2, 3]
    assert [row.reused for row in run({"steps": [1, 2, 3]}).rows] == [True, False, True]


def test_missing_ray_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(SceneError, match=r"pip install '\.\[ray\]'"):
        run({"steps": [1]})


@pytest.mark.long
def test_real_local_ray_needs_no_file_and_survives_a_lost_worker():
    source = FRAGILE.replace('"calls"', repr(str(Path("calls").absolute())))
    Path("f.py").write_text(source.replace("    with", "    Path(__file__).unlink(True)\n    with"))
    command = "-m contactsim sweep ball.yaml f.py --vary case=once,fine -o out.csv --ray"
    on_local_ray(command.split())
    assert [row["result"] for row in table()] == ["once", "fine"]
    assert sorted(Path("calls").read_text().split()) == ["fine", "once", "once"]


def test_example_drops_holds_and_bruises(cluster):
    from grip_sweep import grip

    rows = run({"force": [0.5, 2, 16]}, grip, "tomato").rows
    assert [row.values["verdict"] for row in rows] == ["dropped", "held", "bruised"]

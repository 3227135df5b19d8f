"""Fitting a scene to measurements, of which the right values are known."""

import re

import numpy as np
import pytest
import yaml
from pytest import approx
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from typer.testing import CliRunner

from contactsim import SceneError, Simulation
from contactsim.cli.main import app
from contactsim.fit import fit
from contactsim.runtime.forms import TYPES, Form, clock_message
from contactsim.sensors.message import JOINTS, WRENCH
from contactsim.support.tables import Table
from reference import scenes, squeezes
from reference.scenes import G
from reference.tutorials import ROOT

BLOCK = {"box": [0.1] * 3, "position": [0, 0, 0.05], "velocity": [2, 0, 0], "mass": 1}
SLIDING = {"timestep": 0.002, "ground": {"friction": 0.5}, "bodies": {"block": BLOCK}}
FRICTION, MASS = "ground.friction", "bodies.block.mass"


def slide(seed=0, friction=0.3):
    """By the closed form. A step's position is half a step ahead in its braking."""
    t = np.linspace(0, 0.5, 51)
    x = 2 * t - friction * G * t * (t + 0.002) / 2
    return {"time": t, "block.position.x": x + np.random.default_rng(seed).normal(0, 1e-3, 51)}


def test_uncertainty_is_the_scatter_of_the_estimates():
    fits = [fit(SLIDING, slide(seed), FRICTION) for seed in range(8)]
    scores = [(each.values[FRICTION] - 0.3) / each.uncertainty[FRICTION] for each in fits]
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.7
    assert fits[0].uncertainty[FRICTION] < 1e-3 and not fits[0].doubts


def test_it_says_what_the_data_do_not_tell():
    found = fit(SLIDING, slide(), [FRICTION, MASS])
    assert found.doubts == [f"The data say little or nothing of {MASS}."]
    found = fit(SLIDING, slide(), {FRICTION: None, "gravity.2": (-12, -5)})
    assert found.doubts[0].startswith(f"The data cannot tell {FRICTION} and gravity.2 apart")
    assert found.uncertainty[FRICTION] == np.inf
    found = fit(SLIDING, slide(), {FRICTION: (0.7, 0.9)})
    assert "end of its range" in found.doubts[0] and "still differs" in found.doubts[1]


def test_each_experiment_starts_as_it_was_measured():
    speeds = {f"block.velocity.{k}": np.full(51, v) for k, v in zip("xyz", (3, 0, 0), strict=True)}
    faster = slide(1) | speeds
    faster["block.position.x"] += faster["time"]
    assert fit(SLIDING, [slide(), faster], FRICTION).values[FRICTION] == approx(0.3, abs=0.002)


@pytest.mark.long
def test_noisy_squeeze_gives_modulus_relaxation_and_friction(tmp_path):
    log = squeezes.write_log(tmp_path / "foam.csv", seed=1)
    found = fit("squeeze", log, list(squeezes.TRUTH), names=squeezes.NAMES)
    assert found.values == approx(squeezes.TRUTH, rel=0.02) and not found.doubts


def test_tutorials_log_is_the_simulated_one(tmp_path):
    made, kept = map(Table, (squeezes.write_log(tmp_path / "foam.csv"), ROOT / "examples/foam.csv"))
    assert made.column("Grip") == approx(kept.column("Grip"), abs=0.01)


def test_own_recording_is_replayed_without_its_noise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene = scenes.pinch() | {"timestep": 0.004}
    scene["robots"]["hand"]["urdf"] = str(scenes.GRIPPER)
    scene["sensors"] = {"cell": {"force_torque": "hand/lift", "noise": 0.05}}
    grip = {"hand/left": 20, "hand/right": 20}
    scene["script"] = [
        {"duration": 0, "effort": grip},
        {"duration": 0.4, "position": {"hand/lift": 0.1}},
    ]
    run = ["run", str(scenes.saved(tmp_path, scene)), "--record", "run"]
    assert CliRunner().invoke(app, run).exit_code == 0
    scene["bodies"]["cube"]["mass"] = 0.5
    (tmp_path / "out").mkdir()
    options = ["--vary", "bodies.cube.mass=0.1:1", "--only", "cell.force", "-o", "out/best.yaml"]
    result = CliRunner().invoke(app, ["fit", str(scenes.saved(tmp_path, scene)), "run", *options])
    mass, deviation = map(float, re.search(r"mass +(\S+) ± (\S+)", result.output).groups())
    assert mass == approx(0.3, abs=0.002) and 1e-4 < deviation < 2e-3
    assert Simulation("out/best.yaml").bodies["cube"].mass == approx(mass, abs=1e-4)
    assert (tmp_path / "out/best.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("commanded", "storage", "compression"),
    [
        (True, "SQLITE3", "NONE"),
        (False, "MCAP", "NONE"),
        (True, "MCAP", "MESSAGE"),
        (False, "MCAP", "FILE"),
    ],
)
def test_real_robots_bag_is_followed(commanded, storage, compression, tmp_path):
    """By the wall clock, under names of its own. The load is m (g + a)."""
    stiff = {"lift": {"stiffness": 1e7, "damping": 1e3}}
    scene = {"robots": {"hand": {"urdf": scenes.GRIPPER, "joints": stiff}}, "timestep": 0.005}
    scene["sensors"] = {"cell": {"force_torque": "hand/lift"}}
    joint = Form(JOINTS, "", ("lift",))
    forms = {"/joint_states": (JOINTS, joint), "/ft/wrench": (WRENCH, Form(WRENCH, "", ()))}
    forms["/ft/wrench_raw"] = forms["/ft/wrench"]
    right = "/ft/wrench" if commanded else "/ft/wrench_raw"
    forms |= {"/hand/joint_commands": (JOINTS, joint)} if commanded else {}
    bag = Writer(tmp_path / "bag", version=8, storage_plugin=StoragePlugin[storage])
    bag.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with bag:
        for topic, (kind, form) in forms.items():
            line = bag.add_connection(topic, kind.type, typestore=TYPES)
            for k in range(1 if kind is WRENCH else 0, 100):
                t, stamp = 0.005 * k, 1_700_000_000 * 10**9 + k * 5_000_000
                load = -0.7 * (3.7 + 0.6 * (t - 0.005)) * (1 if topic == right else 2)
                numbers = (
                    [0, 0, load, 0, 0, 0] if kind is WRENCH else [0.2 + 0.1 * t**3, 0.3 * t**2, 0]
                )
                bag.write(line, stamp + 10**6, form.filled(clock_message(stamp), np.array(numbers)))
    found = fit(
        scene,
        tmp_path / "bag",
        {"gravity.2": (-9, -1)},
        names={right: "cell"},
        only=["force"],
    )
    assert found.values["gravity.2"] == approx(-3.7, abs=0.02)


@pytest.mark.parametrize(
    "content",
    [
        "Time (S);Load (N)\n0;1\xa0500\n0,5;−2,5".encode(),
        b"Time (s),Load (N)\n0,1500\n0.5,-2.5\n",
        b"\xef\xbb\xbfTime [ms];Load [kN];\r\n0;1,5;\r\n500;-0,0025;\r\n;;\r\n",
        "Specimen\tnº 3\nSize\t20\t30\n\nTime\tLoad\n(s)\t(N)\n0\t1500\n0.5\t−2.5".encode("utf-16"),
        b'Time,Load,Temp (\xb0C),Note\r0,"1,500.0",20,caf\xe9\r0.5,-2.5E0,21,\r',
    ],
)
def test_table_is_read_however_it_was_saved(content, tmp_path):
    (tmp_path / "log.csv").write_bytes(content)
    table = Table(tmp_path / "log.csv")
    assert [*table.column("Time"), *table.column("Load")] == approx([0, 0.5, 1500, -2.5])


@pytest.mark.parametrize(
    ("text", "vary", "message"),
    [
        ("time,x\n0,0\n1,1", FRICTION, "none of its signals"),
        ("time,block.position.x (ft)\n0,0\n1,1", FRICTION, "is in 'ft'"),
        ("time,block.position.x\n0,0\n1,1\n0,2", FRICTION, "goes backward"),
        ("time,block.position.x\n0,0\n1,1\n2,2\n3,#DIV/0!", FRICTION, "line 5: '#DIV/0!'"),
        ("time,block.position.x\n0,0\n1e9,1", FRICTION, "limit"),
        ("when,block.position.x\n0,0\n1,1", FRICTION, "needs a time"),
        ("time,block.position.x\n0,0\n1,0", FRICTION, "no measured signal that varies"),
        ('time,block.position.x\n0,0\n1,"1,500"', FRICTION, "decimal comma or not"),
        ("", FRICTION, "a line of titles"),
        ("", "bodies.blok.mass", "unknown name in bodies 'blok'"),
        ("", "bodies.block.box", "only a number"),
        ("", "ground.restitution", "give ground.restitution=LOW:HIGH"),
    ],
)
def test_mistake_is_named(text, vary, message, tmp_path):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(SceneError, match=message):
        fit(SLIDING, tmp_path / "log.csv", vary)


def test_saved_scene_finds_its_files_from_its_new_folder(tmp_path):
    (log := tmp_path / "log.csv").write_text("t,arm/elbow.effort\n0,0\n0.016,1")
    fit("press", log, {"gravity.2": (-10, -9)}).save(tmp_path / "new.yaml")
    assert "gravity" in yaml.safe_load((tmp_path / "new.yaml").read_text())
    assert "arm" in Simulation(tmp_path / "new.yaml").robots


def test_values_that_cannot_go_together_are_passed_over():
    """Two shares of relaxation must add up to less than 1."""
    terms = [{"share": 0.1, "time": 0.02}, {"share": 0.1, "time": 0.3}]
    block = {"box": [0.05] * 3, "cell_size": 0.05, "position": [0, 0, 0.025], "relaxation": terms}
    scene = {"timestep": 0.02, "ground": {}, "soft_bodies": {"it": block}}
    true = [terms[0] | {"share": 0.5}, terms[1] | {"share": 0.3}]
    sim = Simulation(scene | {"soft_bodies": {"it": block | {"relaxation": true}}})
    heights = [sim.step(2) or sim.soft_bodies["it"].position[2] for _ in range(30)]
    data = {"time": 0.04 * np.arange(1, 31), "it.position.z": heights}
    found = fit(scene, data, {f"soft_bodies.it.relaxation.{k}.share": (0.1, 0.85) for k in (0, 1)})
    assert [*found.values.values()] == approx([0.5, 0.3], rel=0.02)

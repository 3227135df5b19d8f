"""Recordings, read back with other people's readers, however the program ended."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import matplotlib.image
import pytest
from mcap.reader import make_reader
from pytest import approx
from rosbags.highlevel import AnyReader

from contactsim import SceneError, Simulation
from contactsim.cli.plot import plot_recording
from contactsim.runtime.recording.series import read_bag
from reference import scenes

pytestmark = pytest.mark.usefixtures("compiled")
RUN = [sys.executable, "-m", "contactsim", "run"]
STORED = scenes.DATA / "recording_v1"  # 0.08 s of the tomato scene


def read(bag):
    topics = {}
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            topics.setdefault(connection.topic, []).append(
                reader.deserialize(data, connection.msgtype)
            )
    return topics


def test_recording_has_every_state_and_is_never_overwritten(tmp_path):
    command = [*RUN, "tomato", "--duration", "0.4", "--record", tmp_path / "my bag"]
    subprocess.run(command, check=True, capture_output=True)
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 2 and "exists already" in again.stderr

    topics, sim = read(tmp_path / "my bag"), Simulation("tomato")
    sim.step(50)
    assert len(topics["/clock"]) == len(topics["/arm/joint_states"]) == 51
    state, tomato = topics["/arm/joint_states"][-1], topics["/objects/tomato/pose"][-1]
    assert (state.header.stamp.nanosec, state.name) == (400_000_000, sim.robots["arm"].joints)
    assert state.effort == approx(list(sim.robots["arm"].effort.values()), abs=1e-4)
    assert tomato.pose.position.z == approx(sim.soft_bodies["tomato"].position[2], abs=1e-6)
    assert topics["/wrist/wrench"][-1].wrench.force.z == approx(sim.sensors["wrist"].force[2])
    ground = topics["/contacts/ground/wrench"][-1].wrench
    expected = sim.contact_wrench("ground")
    assert (ground.force.z, ground.torque.y) == approx(
        (expected.force[2], expected.torque[1]), rel=1e-3
    )
    assert topics["/arm/robot_description"][0].data == sim.robots["arm"].urdf
    with next(tmp_path.glob("*/*.mcap")).open("rb") as file:
        count = make_reader(file, validate_crcs=True).get_summary().statistics.message_count
    assert count == sum(map(len, topics.values()))


def test_recording_that_cannot_grow_keeps_what_it_has_and_says_so(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    command = [*RUN, "drawer", "--duration", "30", "--record", tmp_path / "bag"]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert run.returncode == 2 and "has stopped: File too large" in run.stderr
    last = read(tmp_path / "bag")["/clock"][-1].clock
    assert f"it is whole up to {last.sec + 1e-9 * last.nanosec:g} s" in run.stderr
    assert last.sec + last.nanosec > 0 and len([*(tmp_path / "bag").iterdir()]) == 3


@pytest.mark.parametrize(
    "ending",
    [
        "SIGINT",
        "SIGKILL",
        *(pytest.param(e, marks=pytest.mark.long) for e in ("SIGTERM", "SIGKILL for all")),
    ],
)
def test_recording_survives(tmp_path, ending):
    bag, scene = tmp_path / "bag", scenes.DATA / "ft_fixed_joint.urdf"
    with subprocess.Popen(
        [*RUN, scene, "--duration", "1e6", "--record", bag], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_for(lambda: len(read(bag)["/clock"]) > 1000)
            (writer,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            if ending.endswith("all"):
                os.kill(int(writer), signal.SIGKILL)
            process.send_signal(getattr(signal, ending.split()[0]))
            report = process.communicate()[0]  # the writer holds the pipe too, until it is done
        finally:
            process.kill()
    count = len(read(bag)["/joint_states"])
    assert count > 1000 and len(read_bag(bag)["ft.force.z"].times) >= count
    if "KILL" not in ending:
        assert process.returncode == 0 and f" of {count - 1} steps" in report


def wait_for(condition):
    deadline = time.monotonic() + 40
    while time.monotonic() < deadline:
        with contextlib.suppress(Exception):  # it may be read just as it is written
            if condition():
                return
        time.sleep(0.1)
    raise TimeoutError


def test_stored_recording_opens_and_is_plotted(tmp_path):
    times, force = read_bag(STORED)["wrist.force.z"]
    assert times[-1] == approx(0.08) and force[-1] == approx(0.87 * 9.81, rel=0.01)
    plot_recording(STORED, tmp_path / "plot.png", "")
    assert matplotlib.image.imread(tmp_path / "plot.png").std() > 0.05
    with pytest.raises(SceneError, match="no line's label has 'knee'"):
        plot_recording(STORED, tmp_path / "plot.png", "knee")


def test_file_that_is_cut_short_or_is_no_recording(tmp_path, caplog):
    file = Path(shutil.copy(next(STORED.glob("*.mcap")), tmp_path))
    file.write_bytes(file.read_bytes()[:-3000])
    assert "arm/elbow.position" in read_bag(tmp_path) and "cut short" in caplog.text
    file.write_text("not a recording")
    with pytest.raises(SceneError, match="no joint or force"):
        plot_recording(file, None, "")
    with pytest.raises(SceneError, match="no recording is there"):
        read_bag(tmp_path / "gone")

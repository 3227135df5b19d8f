"""The live view, in headless Chromium."""

import contextlib
import io
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
from pytest import approx
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from contactsim.runtime.loop import Loop
from contactsim.runtime.options import Options
from contactsim.scene.load import load_scene
from reference import scenes
from reference.browser import CHROMIUM, browsing

HOSTILE = "<img src=x onerror=alert(1)> {1+1}"


def pixels(page, low, high):
    """The x and y of those whose red, green and blue lie between bounds, left of the panel."""
    image = matplotlib.image.imread(io.BytesIO(page.screenshot()))[:, :560, :3]
    return np.argwhere(((image >= low) & (image <= high)).all(axis=2))[:, ::-1]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_page_shows_the_scene_and_drives_it():
    scene = scenes.tomato_scene(0.008)
    scene["soft_bodies"]["tomato"]["cell_size"] = 0.02
    scene["bodies"] = {HOSTILE: {"sphere": 0.01, "position": [0.2, 0.3, 0.01]}}
    loop = Loop(load_scene(scene), Options(view=True, view_port=0))
    arm, thread = loop.sim.robots["arm"], threading.Thread(target=loop.run)
    start = arm.link_pose("grasp_point").position
    with contextlib.ExitStack() as stack:
        for cleanup in (loop.close, thread.join, loop.stop):
            stack.callback(cleanup)
        thread.start()
        page = stack.enter_context(browsing(loop.viewer.url))
        page.get_by_text(HOSTILE).wait_for()  # in the plot's legend, as text

        def press(name):
            page.get_by_role("button", name=name, exact=True).dispatch_event("click")

        green = (0.35, 0.75, 0.5), (0.55, 0.9, 0.7)  # the handle's y arrow, which points right
        wait_for(lambda: len(pixels(page, *green)) > 100)
        arrow = pixels(page, *green)
        x, y = arrow[arrow[:, 0].argmax()] - (6, -1)
        page.mouse.move(float(x), float(y))
        page.mouse.down()
        page.mouse.move(x + 40.0, y - 10.0, steps=2)
        page.mouse.up()
        wait_for(lambda: np.linalg.norm(arm.link_pose("grasp_point").position - start) > 0.03)

        page.get_by_role("slider").focus()
        page.keyboard.press("End")
        wait_for(lambda: arm.position["gripper"] < 0.001)

        press("Pause")
        page.get_by_role("button", name="Run").wait_for()
        steps = loop.steps
        press("Step")
        wait_for(lambda: loop.steps == steps + 1)
        press("Reset")
        wait_for(lambda: loop.steps == steps + 2)  # counted once all is restored
        assert loop.sim.time == 0
        assert loop.paused and arm.link_pose("grasp_point").position == approx(start)
        assert len(pixels(page, (0.6, 0, 0), (1, 0.45, 0.3))) > 300  # the tomato


def test_frozen_page_does_not_stall_the_loop_and_is_for_this_machine_alone(compiled):
    command = [sys.executable, "-m", "contactsim", "run", "tomato", "--view", "--duration", "1.2"]
    with subprocess.Popen(
        [*command, "--view-port", "0"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        port = int(re.search(r"http://127.0.0.1:(\d+)", process.stderr.readline())[1])
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        (page,) = (one for one in children if "view" in Path(f"/proc/{one}/cmdline").read_text())
        address = f"ws://127.0.0.1:{port}"
        connect(address, origin=f"http://localhost:{port}", proxy=None).close()
        for origin in ("https://site.example", "http://localhost.example", "null"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(address, origin=origin, proxy=None)
        os.kill(int(page), signal.SIGSTOP)
        listening = re.findall(rf" (\w+):{port:04X} 0+:0000 0A", Path("/proc/net/tcp").read_text())
        assert "Simulated 1.2 s" in process.communicate(timeout=60)[0]
    assert listening == ["0100007F"] and not Path("/proc", page).exists()

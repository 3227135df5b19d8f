"""The manual's pictures: `python -m benchmarks.pictures [SCENE | demo | view | tutorials ...]`."""

import contextlib
import io
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

import PIL.Image

from contactsim import Simulation
from contactsim.runtime.loop import Loop
from contactsim.runtime.options import Options
from contactsim.scene.load import load_scene
from reference import scenes, tutorials
from reference.browser import browsing
from reference.gallery import route

FOLDER = Path(__file__).parents[1] / "docs" / "gallery"
VIEWED = Options(view=True, view_port=0, paused=True)
Point = tuple[float, float, float]
SHOTS = {  # the time in s, where the camera is, and what it looks at
    "pneunet": (2.4, (0.17, -0.2, 0.2), (0, 0, 0.15)),
    "hand_ball": (3.5, (0.16, -0.2, 0.22), (0, 0, 0.19)),
    "beam": (1.5, (0.5, -0.65, 0.45), (0.3, 0, 0.3)),
    "arch": (5, (0.4, -2.3, 0.8), (0, 0, 0.5)),
    "table_pile": (7, (2, -2.3, 1.7), (0, 0, 0.3)),
    "material_extension": (3, (0.05, -0.3, 0.15), (0, 0, 0.1)),
    "drawer": (3, (0.35, -0.7, 0.55), (0.4, 0, 0.25)),
    "nut": (1, (0.05, -0.09, 0.05), (0, 0, 0.035)),
    "fruit_picking": (1.1, (0.1, -0.15, 0.3), (0, 0, 0.24)),
    "tendon_hand": (2.5, (0.06, -0.2, 0.2), (0, 0, 0.17)),
    "peg": (0.4, (0.08, -0.16, 0.13), (0, 0, 0.07)),
    "cloth_folding": (2.3, (0.55, -0.42, 0.22), (0.47, 0, 0.1)),
    "cable_routing": (0.1, (0.95, -0.3, 0.4), (0.47, -0.04, 0.03)),
}


def screenshot(loop: Loop, camera: Point, target: Point, width: int) -> PIL.Image.Image:
    """Of a paused loop's view, 800 pixels high. The loop is then closed."""
    thread = threading.Thread(target=loop.run)
    with contextlib.ExitStack() as stack:
        for cleanup in (loop.close, thread.join, loop.stop):
            stack.callback(cleanup)
        thread.start()
        page = stack.enter_context(browsing(loop.viewer.url, width, 800))
        aim = {"Position": camera, "LookAt": target, "Up": (0, 0, 1)}
        query = "&".join(f"initialCamera{k}={','.join(map(str, v))}" for k, v in aim.items())
        page.goto(f"{loop.viewer.url}/?{query}")
        page.add_style_tag(content="[role=alert] {display: none}")  # that WebGL is in software
        page.wait_for_timeout(15_000)
        return PIL.Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def photograph(name: str) -> None:
    seconds, camera, target = SHOTS[name]
    loop = Loop(load_scene(name), VIEWED)
    if name == "cable_routing":
        route(loop.sim, lambda seconds: loop.tick(round(seconds / loop.sim.timestep)))
    loop.tick(round(seconds / loop.sim.timestep))
    shot = screenshot(loop, camera, target, 1700).crop((450, 0, 1250, 800))
    shot.resize((400, 400)).save(FOLDER / f"{name}.jpg")


def photograph_view() -> None:
    """With its panel, as the arm lifts the tomato."""
    loop = Loop(load_scene("tomato"), VIEWED)

    def watch(_: object) -> None:
        loop.steps += 1
        loop.viewer.update()
        time.sleep(loop.sim.timestep)
        if loop.sim.soft_bodies["tomato"].position[2] > 0.1:
            raise StopIteration

    with contextlib.suppress(StopIteration):
        scenes.weigh_tomato(loop.sim, watch)
    screenshot(loop, (1.1, -0.05, 0.35), (0.45, 0.1, 0.2), 1400).save(FOLDER.parent / "view.png")


def film_demo() -> None:
    """The arm weighs the tomato, in real time."""
    eye = {"camera": "world", "position": [1.2, -0.25, 0.45], "look_at": [0.4, 0.12, 0.22]}
    scene, frames = scenes.tomato_scene(0.008), []
    scene["sensors"]["eye"] = eye | {"resolution": [1280, 720], "fov": 1.0}
    sim = Simulation(scene)

    def watch(_: object) -> None:
        if sim.time >= 0.08 * len(frames):
            frames.append(PIL.Image.fromarray(sim.sensors["eye"].color).reduce(2))

    scenes.weigh_tomato(sim, watch)
    palette = frames[len(frames) // 2].quantize(255, PIL.Image.Quantize.MAXCOVERAGE)
    first, *rest = (f.quantize(palette=palette, dither=PIL.Image.Dither.NONE) for f in frames)
    first.save(FOLDER.parent / "demo.gif", save_all=True, append_images=rest, duration=80, loop=0)


def copy_tutorials_pictures() -> None:
    for page in tutorials.PAGES:
        with tempfile.TemporaryDirectory() as folder:
            print(*(printed for _, printed in tutorials.follow(page, Path(folder))))
            for name in tutorials.pictures_of(page):
                shutil.copy(next(Path(folder).rglob(name)), page.parent)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    others = {"demo": film_demo, "view": photograph_view, "tutorials": copy_tutorials_pictures}
    for wanted in sys.argv[1:] or [*SHOTS, *others]:
        others[wanted]() if wanted in others else photograph(wanted)

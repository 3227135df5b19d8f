"""The page's controls, handles and force plot."""

import functools
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import viser

from contactsim.view.protocol import Frame, Scenery
from contactsim.view.stage import FULL_STRAIN

_HISTORY = 300  # frames in the plot
_COLOURS = ("#1f77b4", "#ff7f0e", "#d62728", "#2ca02c", "#9467bd", "#8c564b")
_HANDS_OFF = 1.5  # s after the user last moved a control, before it follows the robot again


class Panel:
    """`request` takes a word and its arguments to the simulation."""

    def __init__(
        self, server: viser.ViserServer, scenery: Scenery, request: Callable[..., None]
    ) -> None:
        gui, self._request, self._touched = server.gui, request, dict[tuple[str, int], float]()
        gui.reset()
        self._clock: Any = gui.add_text("Time", "", disabled=True)
        self._pause = gui.add_button("Pause")
        self._pause.on_click(lambda _: request("pause"))
        gui.add_button("Step").on_click(lambda _: request("step"))
        gui.add_button("Reset").on_click(lambda _: request("reset"))
        self._sliders: list[Any] = [
            gui.add_slider(f"Grip: {name}", 0.0, 1.0, 0.01, 0.0) for name in scenery.grippers
        ]
        self._handles = [
            server.scene.add_transform_controls(f"/handle_{i}", scale=0.1, depth_test=False)
            for i in range(len(scenery.tools))
        ]
        for i, slider in enumerate(self._sliders):
            slider.on_update(functools.partial(self._on_slide, i))
        for i, handle in enumerate(self._handles):
            handle.on_update(functools.partial(self._on_drag, i))
        self._shown = gui.add_checkbox("Drag handle", True, visible=bool(self._handles))
        if scenery.softs:
            gui.add_text("Strain", f"red 0, yellow {FULL_STRAIN:.0%}", disabled=True)
        lines: Any = [
            {"label": name, "stroke": _COLOURS[i % len(_COLOURS)], "width": 2}
            for i, name in enumerate(scenery.forces)
        ]
        self._history = deque[tuple[float, ...]](maxlen=_HISTORY)
        self._plot = lines and gui.add_uplot(
            tuple(np.zeros((len(lines) + 1, 1))),
            ({"label": "time, s"}, *lines),
            title="Force, N",
            scales={"x": {"time": False}},
            padding=(10, 10, 0, 0),
        )

    def draw(self, frame: Frame) -> None:
        """Bring the controls and the plot up to date."""
        self._clock.value = f"{frame.time:.3f} s"
        self._pause.label = "Run" if frame.paused else "Pause"
        for i, (handle, pose) in enumerate(zip(self._handles, frame.tools, strict=True)):
            handle.visible = self._shown.value
            if self._is_idle("drag", i):
                handle.position, handle.wxyz = pose[:3], np.roll(pose[3:], 1)
        for i, (slider, closure) in enumerate(zip(self._sliders, frame.closures, strict=True)):
            if self._is_idle("grip", i):
                slider.value = round(min(max(closure, 0.0), 1.0), 2)
        if self._history and frame.time < self._history[-1][0]:
            self._history.clear()
        if self._plot and not (self._history and frame.time == self._history[-1][0]):
            self._history.append((frame.time, *frame.forces))
            self._plot.data = tuple(np.array(self._history).T)

    def _is_idle(self, control: str, index: int) -> bool:
        return time.monotonic() > self._touched.get((control, index), 0.0) + _HANDS_OFF

    async def _on_slide(self, index: int, event: Any) -> None:
        if event.client is not None:  # else it is `draw` that has moved it
            self._touched["grip", index] = time.monotonic()
            self._request("grip", index, float(event.target.value))

    async def _on_drag(self, index: int, event: Any) -> None:
        self._touched["drag", index] = time.monotonic()
        self._request("drag", index, np.r_[event.target.position, np.roll(event.target.wxyz, -1)])

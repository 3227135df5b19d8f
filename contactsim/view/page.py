"""The process that serves the page, on loopback only."""

import contextlib
import functools
import io
import re
import threading
from typing import Any, cast

import numpy as np
import viser
import websockets.asyncio.server

from contactsim.support.side_process import messages, parent_connection
from contactsim.view.panel import Panel
from contactsim.view.protocol import Frame, Scenery
from contactsim.view.stage import Stage

_HOST = "127.0.0.1"
_OWN_PAGES = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for tunnels


def main() -> None:
    """Serve the page, and draw what the parent sends."""
    _refuse_other_sites()
    parent, lock = parent_connection(), threading.Lock()

    def request(*words: object) -> None:
        with lock, contextlib.suppress(OSError):
            parent.send(words)

    with contextlib.redirect_stdout(io.StringIO()):  # viser prints a banner, and each visitor
        server = viser.ViserServer(_HOST, parent.recv(), label="contactsim", verbose=False)
        cast(Any, server).request_share_url = lambda: None  # a visitor could open a public tunnel
        server.gui.configure_theme(show_logo=False, show_share_button=False)
        parent.send(f"http://{_HOST}:{server.get_port()}")
        stage, aimed = None, False
        for message in messages(parent):
            if isinstance(message, Scenery):
                if stage:
                    stage.remove()
                stage, panel = Stage(server.scene, message), Panel(server, message, request)
            elif stage:
                if not aimed:
                    _aim_camera(server, message)
                    aimed = True
                with server.atomic():
                    stage.draw(message)
                    panel.draw(message)
                request("drawn")
        server.stop()


def _refuse_other_sites() -> None:
    """A browser lets any site open a websocket to loopback, and viser has no option against it."""
    module: Any = websockets.asyncio.server
    module.serve = functools.partial(module.serve, origins=[_OWN_PAGES, None])


def _aim_camera(server: viser.ViserServer, frame: Frame) -> None:
    points = np.vstack([np.zeros(3), frame.placements[:, :3, 3], *frame.vertices])
    low, high = points.min(axis=0), points.max(axis=0)
    size = max(float(np.linalg.norm(high - low)), 0.3)
    server.initial_camera.look_at = (low + high) / 2
    server.initial_camera.position = (low + high) / 2 + size * np.array([0.65, -0.4, 0.25])


if __name__ == "__main__":
    main()

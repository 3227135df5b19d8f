"""Runs a target on one seed."""

import contextlib
import os
import random
import signal
import tempfile
import warnings
from pathlib import Path
from unittest import mock

from contactsim import DeviceError, SceneError, SimulationError


def run_case(target, seed):
    """Gives "result" or "refused". Any other outcome is a fault, and is raised."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), _undisturbing():
        try:
            target(random.Random(f"{target.__name__} {seed}"), Path(folder))
        except (SceneError, SimulationError, DeviceError) as error:
            assert str(error).strip()
            return "refused"
    return "result"


@contextlib.contextmanager
def _undisturbing():
    """It is silent, keeps this process's signals, and leaves no mesh in the cache."""

    def uncached(label, prepare, *inputs):
        return prepare(*inputs, lambda _: None)

    with (
        warnings.catch_warnings(action="ignore"),
        open(os.devnull, "w", errors="replace") as nowhere,
        contextlib.redirect_stdout(nowhere),
        contextlib.redirect_stderr(nowhere),
        mock.patch("contactsim.runtime.loop.signal", mock.Mock(spec=signal)),
        mock.patch("contactsim.scene.meshes.reading.prepared", uncached),
    ):
        yield

"""The process that turns a recorder's rows of numbers into ROS messages, and writes them."""

import math
import signal
import sys
import time
from collections.abc import Iterable

import numpy as np

from contactsim.errors import SceneError
from contactsim.runtime.forms import Form, clock_message, text_message
from contactsim.runtime.recording.bag import Bag
from contactsim.support.side_process import messages, parent_connection

_FLUSH = 0.5  # s of wall time


def _write_states(
    bag: Bag, forms: dict[str, Form], states: Iterable[tuple[int, np.ndarray]]
) -> None:
    for nanoseconds, row in states:
        clock, first = clock_message(nanoseconds), 0
        bag.write("/clock", nanoseconds, clock)
        for name, form in forms.items():
            numbers, first = row[first : first + form.size], first + form.size
            if not (form.size and math.isnan(numbers[0])):
                bag.write(name, nanoseconds, form.filled(clock, numbers))


def main() -> None:
    """Write what the parent sends, until it is done or gone."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends with its parent, once all is written
    parent = parent_connection()
    folder, namespace, urdfs = parent.recv()
    try:
        bag = Bag(folder)
    except OSError as error:
        parent.send(SceneError(f"cannot record to {folder}: {error.strerror}"))
        return
    prefix = namespace.rstrip("/") + "/"
    bag.add_topic("/clock", "rosgraph_msgs/msg/Clock")
    for name, urdf in urdfs.items():
        bag.add_topic(prefix + name, "std_msgs/msg/String", latched=True)
        bag.write(prefix + name, 0, text_message(urdf))
    parent.send("ready")
    forms, due = dict[str, Form](), 0.0
    for what, content in messages(parent):
        if what == "channels":
            forms = {prefix + name: Form(*layout) for name, *layout in content}
            for name, kind, *_ in content:
                bag.add_topic(prefix + name, kind.type)
        else:
            _write_states(bag, forms, content)
        if time.monotonic() > due:
            bag.flush()
            due = time.monotonic() + _FLUSH
    bag.close()


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"cannot write the recording: {error.strerror}")

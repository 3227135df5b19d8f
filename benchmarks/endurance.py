"""The node's memory over an hour of grasping: `python -m benchmarks.endurance [SECONDS]`."""

import json
import re
import sys
import tempfile
from pathlib import Path

from geometry_msgs.msg import WrenchStamped

from benchmarks.tables import print_table, verdict
from contactsim.ros.environment import stay_off_the_network
from reference import scenes

ROWS, MOST_GROWTH = 6, 1.0  # MB, after the first row
CYCLE = [
    {"duration": 0.5, "position": {"hand/left": 0.004, "hand/right": 0.004}},
    {"duration": 1.0, "position": {"hand/lift": 0.05}},
    {"duration": 1.0, "position": {"hand/lift": 0.0}},
    {"duration": 0.5, "position": {"hand/left": 0.0, "hand/right": 0.0}},
]


class Lifts:
    """Counts the times that the pedestal is relieved of the ball for half a second."""

    def __init__(self) -> None:
        self.count, self.time, self._loaded, self._counted = 0, 0.0, 0.0, False

    def note(self, message: WrenchStamped) -> None:
        self.time = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
        if message.wrench.force.z:
            self._loaded, self._counted = self.time, False
        elif self.time > self._loaded + 0.5 and not self._counted:
            self.count, self._counted = self.count + 1, True


def resident(pid: int) -> float:
    """MB."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6


def main(duration: float, folder: Path) -> bool:
    stay_off_the_network()
    from reference.ros_peer import NODE, running

    cycles = round(duration / sum(move["duration"] for move in CYCLE))
    scene = scenes.soft_pinch(384) | {"script": CYCLE * cycles}
    scene["sensors"] = {"wrist": {"force_torque": "hand/lift", "noise": 0.01, "delay": 0.02}}
    (folder / "scene.yaml").write_text(json.dumps(scene, default=str))
    lifts, rows, sizes = Lifts(), [], []
    with running([*NODE, folder / "scene.yaml", "--mode", "fast"], folder) as peer:
        peer.node.create_subscription(WrenchStamped, "contacts/pedestal/wrench", lifts.note, 1000)
        for row in range(1, ROWS + 1):
            while (seen := lifts.time) < duration * row / ROWS:
                peer.wait_for(lambda seen=seen: lifts.time > seen)
            sizes.append(resident(peer.process.pid))
            cells = f"{lifts.time:.0f}", str(lifts.count), f"{sizes[-1]:.1f}"
            rows.append(list(zip(("Simulated, s", "Lifts", "Memory, MB"), cells, strict=True)))
    print_table("A soft ball, picked up and put down by the node", rows)
    met = max(sizes) - sizes[0] < MOST_GROWTH and lifts.count >= cycles
    print(f"All {cycles} lifts, and growth under {MOST_GROWTH:g} MB: {verdict(met)}.")
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        raise SystemExit(not main(float(sys.argv[1]) if sys.argv[1:] else 3600.0, Path(scratch)))

"""contacts/points, and contacts/parts, which names the numbers in it."""

import array
import json

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import String

from contactsim.channels.names import WORLD
from contactsim.ros.link import Link
from contactsim.ros.outputs import DEPTH, LATCHED

_VECTORS = [f"{prefix}{axis}" for prefix in ("", "normal_", "force_") for axis in "xyz"]
_NUMBERS = ["part_a", "part_b", "sticking"]


class ContactPoints:
    """Publishes each contact as a point of a cloud."""

    period = 0.0

    def __init__(self, link: Link) -> None:
        self._sim, self._parts = link.loop.sim, dict[str, int]()
        self.publisher = link.node.create_publisher(PointCloud2, "contacts/points", DEPTH)
        self._legend = link.node.create_publisher(String, "contacts/parts", LATCHED)
        fields = [
            PointField(
                name=name,
                offset=4 * i,
                count=1,
                datatype=PointField.FLOAT32 if name in _VECTORS else PointField.UINT32,
            )
            for i, name in enumerate(_VECTORS + _NUMBERS)
        ]
        self._message = PointCloud2(
            height=1, fields=fields, point_step=4 * len(fields), is_dense=True
        )
        self._message.header.frame_id = WORLD
        self._name_parts()

    def publish(self, stamp: Time) -> None:
        """Those of the last step."""
        contacts, message = self._sim.contacts, self._message
        self._name_parts()
        pairs = np.reshape([self._parts[name] for pair in contacts.pairs for name in pair], (-1, 2))
        vectors = np.hstack([contacts.points, contacts.normals, contacts.forces]).astype("<f4")
        rows = np.hstack([vectors.view("<u4"), np.c_[pairs, contacts.sticking].astype("<u4")])
        message.header.stamp, message.width, message.row_step = stamp, len(rows), rows.nbytes
        message.data = array.array("B", rows.tobytes())
        self.publisher.publish(message)

    def _name_parts(self) -> None:
        """A part keeps its number when others come and go."""
        if new := [name for name in self._sim.engine.model.parts if name not in self._parts]:
            self._parts |= {name: len(self._parts) + i for i, name in enumerate(new)}
            self._legend.publish(String(data=json.dumps(list(self._parts))))

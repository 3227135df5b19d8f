"""The scene file's keys, types and defaults. SI units, z up."""

from contactsim.scene.schema.bodies import Body, Shape
from contactsim.scene.schema.placing import Placed
from contactsim.scene.schema.robots import Joint, Loop, Robot
from contactsim.scene.schema.scene import Scene
from contactsim.scene.schema.sensors import Signal
from contactsim.scene.schema.soft_bodies import Attachment, Material, Region, SoftBody, Zone
from contactsim.scene.schema.values import LARGEST_COMMAND, Share, Triple

__all__ = [
    "LARGEST_COMMAND",
    "Attachment",
    "Body",
    "Joint",
    "Loop",
    "Material",
    "Placed",
    "Region",
    "Robot",
    "Scene",
    "Shape",
    "Share",
    "Signal",
    "SoftBody",
    "Triple",
    "Zone",
]

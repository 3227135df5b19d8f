"""The shapes, by their keys in a scene. Each is one line."""

# ruff: noqa: F401, I001
from contactsim.support.registry import registered
from contactsim.scene.shapes.shape import Shape

from contactsim.scene.shapes.box import BOX
from contactsim.scene.shapes.sphere import SPHERE
from contactsim.scene.shapes.cylinder import CYLINDER
from contactsim.scene.shapes.capsule import CAPSULE

SHAPES: dict[str, Shape] = registered(globals(), Shape)

"""Friction, mass and stiffness, world by world."""

import numpy as np
from numpy.typing import ArrayLike

from contactsim.batch.arguments import NON_NEGATIVE, POSITIVE, Which, chosen, spread
from contactsim.errors import SceneError, UnknownNameError
from contactsim.model.model import Model
from contactsim.model.parts import Part
from contactsim.model.skeleton import BULK_FIELDS, bulk_of
from contactsim.numerics.compiler import Array
from contactsim.worlds.worlds import Worlds


class Adjustable:
    """The part of a batch that sets them. Each takes one value, or one for each world chosen."""

    def __init__(self, model: Model, worlds: Worlds) -> None:
        self._model, self._worlds = model, worlds
        self._link_scales = {link.name: np.ones(worlds.count) for link in model.robots.links}

    def set_friction(self, name: str, friction: ArrayLike, worlds: Which = None) -> None:
        """Of a robot, a link, an object or the ground, as if the scene had stated it."""
        indices, model = chosen(worlds, self._worlds.count), self._model
        values, parts = (
            spread("friction", friction, indices.shape, NON_NEGATIVE),
            model.select(name),
        )
        if name in model.scene.robots:
            parts[: model.links_start] = False  # not the soft bodies that it holds
        with self._worlds.editing("shapes") as shapes:
            shapes["friction"][np.ix_(indices, parts[model.geometry.shapes["part"]])] = values[
                :, None
            ]

    def set_mass(self, name: str, mass: ArrayLike, worlds: Which = None) -> None:
        """Of a link or an object, in kg. Its inertia goes with it."""
        indices, model = chosen(worlds, self._worlds.count), self._model
        values, part = spread("mass", mass, indices.shape, POSITIVE), model.parts[name]
        if name in model.soft_bodies:
            body = model.soft_bodies[name]
            with self._worlds.editing("node_mass") as masses:
                masses[indices, body.blocks] = np.outer(
                    values / body.node_mass.sum(), body.node_mass
                )
        elif name in model.bodies and part.frame:
            rigid, index = model.bodies[name], part.frame - model.robots.pinocchio.njoints
            with self._worlds.editing("bodies") as bodies:
                bodies["mass"][indices, index] = values
                bodies["inertia"][indices, index] = np.multiply.outer(
                    values / rigid.mass, rigid.inertia
                )
        elif part.frame and part.inertia.mass > 0:
            self._link_scales[name][indices] = values / part.inertia.mass
            self._weigh_frame(part.frame, indices)
        else:
            raise SceneError(f"{name!r} is fixed, or has no mass to scale")

    def _weigh_frame(self, frame: int, indices: Array) -> None:
        """The sum of the links that it carries."""
        carried: list[Part] = [link for link in self._model.robots.links if link.frame == frame]
        with self._worlds.editing("links") as links:
            for k, field in enumerate(BULK_FIELDS):
                links[field][indices, frame] = sum(
                    np.multiply.outer(
                        self._link_scales[link.name][indices], bulk_of(link.inertia)[k]
                    )
                    for link in carried
                )
        self._worlds.locate(indices)

    def set_stiffness(self, name: str, stiffness: ArrayLike, worlds: Which = None) -> None:
        """A soft body's Young's modulus, with its regions' in proportion; or a joint's drive's."""
        indices, model = chosen(worlds, self._worlds.count), self._model
        joints = model.robots.joints
        if name in model.soft_bodies:
            values, body = (
                spread("stiffness", stiffness, indices.shape, POSITIVE),
                model.soft_bodies[name],
            )
            scales, moduli = (
                values / model.scene.soft_bodies[name].young,
                body.tissue["material"][:, :2],
            )
            with self._worlds.editing("material") as material:
                material[indices, body.elements, :2] = np.multiply.outer(scales, moduli)
        elif name in joints and joints[name].driven:
            values = spread("stiffness", stiffness, indices.shape, NON_NEGATIVE)
            with self._worlds.editing("joints") as table:
                table["drive_stiffness"][indices, [*joints].index(name)] = values
        else:
            valid = [*model.soft_bodies, *(key for key, joint in joints.items() if joint.driven)]
            raise UnknownNameError("soft body or driven joint", name, valid)

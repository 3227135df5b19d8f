"""Seeded scenes of bodies, soft bodies and robots, over the ranges that the simulator promises."""

from dataclasses import dataclass, field

import coal
import numpy as np
from scipy.spatial.transform import Rotation

from reference import urdfs

SIZES, TIMESTEPS, MOST_FRICTION, MOST_MASS_RATIO = (1e-3, 10.0), (1e-4, 0.02), 5.0, 1e6
GRAVITY, FASTEST = 9.81, 100.0  # m/s², m/s
_UP = np.array([0.0, 0.0, 1.0])


@dataclass
class Solid:
    """A shape in the scene. It may be a link, a body, or a soft body at rest."""

    kind: str
    half: np.ndarray  # of the box around it
    rotation: Rotation
    position: np.ndarray
    mass: float = 0.0  # zero if it is fixed

    @property
    def keys(self):
        radius, _, height = self.half.tolist()
        sizes = {
            "box": (2 * self.half).tolist(),
            "sphere": radius,
            "cylinder": [radius, 2 * height],
            "capsule": [radius, 2 * (height - radius)],
        }
        return {self.kind: sizes[self.kind]}

    def distance(self, other):
        request, result = coal.DistanceRequest(), coal.DistanceResult()
        return coal.distance(*self._for_coal(), *other._for_coal(), request, result)

    def _for_coal(self):
        pose = coal.Transform3s(self.rotation.as_matrix(), self.position)
        if self.kind == "ground":
            return coal.Halfspace(_UP, 0.0), pose
        return getattr(coal, self.kind.title())(*np.atleast_1d(self.keys[self.kind])), pose


@dataclass
class Trial:
    scene: dict
    solids: dict[str, Solid] = field(default_factory=dict)
    efforts: dict[str, float] = field(default_factory=dict)  # the most, by joint
    torques: dict[str, float] = field(default_factory=dict)  # the most, by body

    @property
    def passive(self):
        return not (self.efforts or self.torques)


def random_trial(seed, folder):
    """Its robot, if it has one, is written to `folder`."""
    return _Dice(seed, folder).trial


class _Dice:
    def __init__(self, seed, folder):
        self.rng = rng = np.random.default_rng(seed)
        self.size, self.timestep = self.spread(*SIZES), self.spread(*TIMESTEPS)
        self.mass_ratio = MOST_MASS_RATIO ** rng.choice([rng.random(), 1.0])
        self.size_ratio = rng.choice([3.0, 3.0, 30.0])
        self.speed = min(self.size / self.timestep * self.spread(1e-3, 3.0), FASTEST)
        self.stacked, self.overlaps, self.driven = rng.random(3) < (0.25, 0.3, 0.35)
        self.bouncy, weightless, robot, soft, plate = rng.random(5) < (0.25, 0.1, 0.3, 0.12, 0.25)
        self.trial = Trial(
            {
                "timestep": self.timestep,
                "gravity": [0, 0, 0 if weightless else -GRAVITY],
                "ground": self.surface(),
                **{kind: {} for kind in ("robots", "bodies", "soft_bodies")},
            },
            {"ground": Solid("ground", np.full(3, np.inf), Rotation.identity(), np.zeros(3))},
        )
        if robot:
            self.add_robot(folder)
        if plate:
            self.add_plate()
        for i in range(rng.integers(0 if robot or soft else 1, 7)):
            self.add_body(f"body{i}")
        for i in range(soft * rng.choice([1, 1, 2])):
            self.add_soft_body(f"soft{i}")

    def spread(self, least, most):
        return float(np.exp(self.rng.uniform(np.log(least), np.log(most))))

    def direction(self):
        return (vector := self.rng.normal(size=3)) / np.linalg.norm(vector)

    def surface(self):
        friction = self.rng.choice([0.0, self.rng.random(), MOST_FRICTION * self.rng.random()])
        friction = MOST_FRICTION * self.rng.random() if self.rng.random() < 0.3 else friction
        return {"friction": friction, "restitution": self.bouncy * min(self.rng.uniform(0, 1.2), 1)}

    def solid(self, *kinds):
        rng, kind = self.rng, str(self.rng.choice(kinds))
        longest = np.clip(self.size * self.size_ratio ** rng.uniform(-0.5, 0.5), *SIZES)
        x, y, z = np.maximum(longest * rng.permutation([1, *rng.uniform(0.2, 1, 2)]), SIZES[0]) / 2
        least, most = min(x, y, z), max(x, y, z)
        halves = {
            "box": (x, y, z),
            "sphere": (most, most, most),
            "cylinder": (x, x, z),
            "capsule": (least, least, max(most, 1.1 * least)),
        }
        rotation = Rotation.identity() if self.stacked else Rotation.from_quat(rng.normal(size=4))
        share = rng.choice([-0.5, 0.5, rng.uniform(-0.5, 0.5)])
        mass = 1000 * self.size**3 * self.mass_ratio**share
        return Solid(kind, np.array(halves[kind]), rotation, np.zeros(3), mass)

    def place(self, name, solid):
        """Bring it from afar toward another, and stop short of what it meets, or within that."""
        rng, others = self.rng, list(self.trial.solids.values())
        target = others[-1 if self.stacked else rng.integers(len(others))]
        away = (
            _UP if self.stacked else self.direction() * (1, 1, 0) + rng.random() * _UP + 0.1 * _UP
        )
        away = away / np.linalg.norm(away)
        solid.position = target.position + away * 300 * self.size
        for _ in range(40):
            if (room := min(map(solid.distance, others))) < 1e-5 * solid.half.min():
                break
            solid.position = solid.position - away * room
        if self.overlaps and rng.random() < 0.7:
            solid.position -= away * solid.half.min() * self.spread(1e-3, 1.5)
        elif rng.random() < 0.6:
            solid.position += away * self.size * self.spread(1e-3, 1.0)
        self.trial.solids[name] = solid
        keys = {"position": solid.position.tolist(), "rpy": solid.rotation.as_euler("xyz").tolist()}
        return solid.keys | keys | self.surface()

    def motion(self, solid, away=-_UP):
        if self.rng.random() < 0.3:
            return {}
        spin = min(self.speed / solid.half.max(), 1 / self.timestep) * self.rng.random()
        return {
            "velocity": (self.speed * self.rng.random() * (self.direction() + away) / 2).tolist(),
            "angular_velocity": (spin * self.direction()).tolist(),
        }

    def strength(self, mass, arm):
        """A torque that lifts this mass at this arm, or gives it the scene's speed in 50 steps."""
        return mass * arm * max(GRAVITY, self.speed / self.timestep / 50) * self.spread(0.03, 1)

    def add_plate(self):
        plate = self.solid("box")
        plate.half = np.clip(self.size * np.array([4, 4, 0.02]), *SIZES) / 2
        plate.mass = 0.0
        self.trial.scene["bodies"]["plate"] = self.place("plate", plate) | {"fixed": True}

    def add_body(self, name):
        solid = self.solid("box", "box", "sphere", "cylinder", "capsule")
        keys = self.place(name, solid) | self.motion(solid) | {"mass": solid.mass}
        self.trial.scene["bodies"][name] = keys
        if self.driven and self.rng.random() < 0.5:
            self.trial.torques[name] = self.strength(solid.mass, solid.half.min())

    def add_soft_body(self, name):
        """Stiff enough to carry itself, as a thing that is grasped is."""
        solid = self.solid("box", "sphere")
        keys = self.place(name, solid) | self.motion(solid)
        del keys["restitution"]
        density = solid.mass / (8 * solid.half.prod())
        stress = density * max(GRAVITY * 2 * solid.half.max(), self.speed**2)
        self.trial.scene["soft_bodies"][name] = keys | {
            "density": density,
            "young": min(stress * self.spread(10, 1e4), 1e15),
            "poisson": self.rng.uniform(0, 0.49),
            "material": str(self.rng.choice(["neo_hookean", "corotational"])),
            "cell_size": 2 * solid.half.max() / 3,
        }

    def add_robot(self, folder):
        """A chain of boxes, end to end along x, which starts straight and level."""
        rng, links = self.rng, [self.solid("box") for _ in range(self.rng.integers(2, 6))]
        free, elements, joints = rng.random() < 0.3, [], {}
        height = max(link.half[2] for link in links) * (1 + self.spread(1e-3, 10))
        start = 0.0
        for i, link in enumerate(links):
            (x, y, z), name = link.half.tolist(), f"link{i}"
            link.rotation, link.position = Rotation.identity(), np.array([start + x, 0, height])
            start, self.trial.solids[f"robot/{name}"] = start + 2 * x, link
            moments = link.mass / 3 * np.array([y * y + z * z, x * x + z * z, x * x + y * y])
            box = f'<box size="{2 * x} {2 * y} {2 * z}"/>'
            elements.append(urdfs.link(name, link.mass, f"{x} 0 0", moments.tolist(), box))
            if i:
                elements.append(self.joint(f"link{i - 1}", name, links[i - 1], links[i:], joints))
        robot = {"position": [0, 0, height], "joints": joints, **self.surface()}
        robot |= {"base": "free", **self.motion(links[0])} if free else {}
        self.trial.scene["robots"]["robot"] = robot | {"urdf": urdfs.write(folder, *elements)}

    def joint(self, parent, child, before, beyond, joints):
        rng, name, length = self.rng, f"to_{child}", 2 * beyond[0].half[0]
        kind = str(rng.choice(["continuous", "revolute", "revolute", "prismatic"]))
        reach = length if kind == "prismatic" else 2.5
        limits = (-reach * rng.random(), reach * rng.random())
        axis = self.direction() if rng.random() < 0.5 else np.eye(3)[rng.integers(3)]
        joints[name] = {"passive": not self.driven}
        if self.driven:
            arm = 1.0 if kind == "prismatic" else length
            self.trial.efforts[name] = self.strength(sum(link.mass for link in beyond), arm)
        seat, axis = f"{2 * before.half[0]} 0 0", " ".join(map(str, axis))
        return urdfs.joint(name, kind, parent, child, seat, axis=axis, limits=limits, effort=1e30)

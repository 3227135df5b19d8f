"""contactsim, at its default settings and through its public interface."""

from scipy.spatial.transform import Rotation

from benchmarks.engine import Scene, Steps
from contactsim import Simulation
from contactsim.numerics.compiler import Array
from reference import scenes


class Ours:
    def __init__(self, scene: Scene) -> None:
        self.sim = Simulation(scene)

    def follow(self, steps: Steps) -> None:
        sim = self.sim
        if "hand" in sim.robots:
            scenes.follow(sim, steps)
        elif "arm" in sim.robots:
            self._follow_with_arm(steps)
        else:
            for _ in steps:
                sim.step()

    def _follow_with_arm(self, steps: Steps) -> None:
        sim, arm, joints = self.sim, self.sim.robots["arm"], list(scenes.PANDA_JOINTS)
        for step in steps:
            grip = {"panda_finger_joint1": -2 * step[-1]}  # the other finger mimics this one
            arm.command(dict(zip(joints, step, strict=False)), effort=grip)
            sim.step()

    def position(self, body: str) -> Array:
        return self.sim.bodies[body].position

    def offset(self) -> Array:
        sim = self.sim
        held = sim.soft_bodies["ball"] if sim.soft_bodies else sim.bodies["cube"]
        if "hand" in sim.robots:
            return held.position - scenes.between_fingers(sim)
        hand = sim.robots["arm"].link_pose("panda_hand_tcp")
        return Rotation.from_quat(hand.quaternion).inv().apply(held.position - hand.position)

    def penetration(self) -> float:
        return self.sim.stats.penetration

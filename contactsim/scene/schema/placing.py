"""Where a thing starts, how it moves then, and what its surface is like."""

from contactsim.scene.schema.values import ORIGIN, Share, Triple
from contactsim.scene.section import NonNegative, Section


class Surface(Section):
    """How a thing rubs and bounces."""

    friction: NonNegative | None = None
    restitution: Share = 0.0


class Placed(Section):
    """Where a thing is, in m and rad."""

    position: Triple = ORIGIN
    rpy: Triple = ORIGIN


class Moving(Placed):
    """A placed thing's velocities at the start, in m/s and rad/s."""

    velocity: Triple = ORIGIN
    angular_velocity: Triple = ORIGIN

    def _check_still(self, reason: str) -> None:
        if any(self.velocity) or any(self.angular_velocity):
            raise ValueError(f"it has a velocity, but {reason}")

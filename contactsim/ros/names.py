"""Topic and frame names, which recordings share."""

from contactsim.channels.names import WORLD, frame_prefix, robot_namespace, topic

__all__ = ["WORLD", "frame_prefix", "robot_namespace", "topic"]

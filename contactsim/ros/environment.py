"""A ROS graph that stays on this machine, for the demo and the tests."""

import os
import random

_OVERRIDES = (
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_SECURITY_ENABLE",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


def stay_off_the_network() -> None:
    """Make this process and its children talk by shared memory only, in a domain of their own.

    Call it before `rclpy.init`. Together, these settings open no network socket.
    """
    for name in _OVERRIDES:
        os.environ.pop(name, None)
    os.environ.update(
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
        FASTDDS_BUILTIN_TRANSPORTS="SHM",
        ROS_DOMAIN_ID=str(random.SystemRandom().randrange(1, 101)),
    )

"""The records of tendons, suction cups, and joins that can break."""

import numpy as np

RIM_RAYS, RAYS = 16, 35  # that feel for a cup's seal: round its rim, and in all
PULLED = 7  # of those within it: the first, at which the suction acts

BOND = np.dtype(
    [
        ("first_pin", int),  # an attachment's range of pins; a loop has none
        ("end_pin", int),
        ("strength", float),  # N
    ],
    align=True,
)

TENDON = np.dtype(
    [
        ("first", int),  # its range of waypoints
        ("end", int),
        ("max_tension", float),  # N
        ("max_speed", float),  # m/s
    ],
    align=True,
)

WAYPOINT = np.dtype(
    [
        ("tendon", int),
        ("part", int),  # or -1 for the world
        ("frame", int),
        ("anchor", float, 3),  # m, in that frame
        ("nodes", int, 4),  # or in a soft body: between these blocks
        ("weights", float, 4),  # all zero on a rigid part
        ("entries", int),  # of J, in its row
    ],
    align=True,
)

CUP = np.dtype(
    [
        ("part", int),
        ("frame", int),
        ("rotation", float, (3, 3)),  # in that frame. It faces along its z
        ("position", float, 3),  # m, of the middle of its rim
        ("radius", float),  # m
        ("lip", float),  # m: the widest gap that it closes
        ("entries", int),  # of J, in its row
    ],
    align=True,
)

HIT = np.dtype(
    [
        ("shape", int),  # or -1
        ("height", float),  # m, beyond the rim
        ("nodes", int, 3),  # of a soft one
        ("weights", float, 3),
    ],
    align=True,
)

SEAL = np.dtype(
    [
        ("part", int),  # that it closed on, at the start of the last substep, or -1
        ("point", float, 3),  # m: where the suction acted
        ("pull", float, 3),  # the direction that it had, on that part
    ],
    align=True,
)

"""The compiled part of a force-torque sensor: it adds up wrenches, about the world's origin."""

from typing import NamedTuple

from contactsim.collision.shapes import to_world
from contactsim.dynamics.loop_rows import first_loop_row, loop_axes
from contactsim.dynamics.pin_rows import first_pin_row, pin_axes
from contactsim.dynamics.tables import ROWS_PER_LOOP, Mechanism, State
from contactsim.dynamics.wrenches import contact_sums
from contactsim.numerics.compiler import Array, Kernel
from contactsim.numerics.small import ZERO, combine, cross, load, mat, store, vec


class Gauge(NamedTuple):
    parts: Array  # those beyond the joint
    loop_signs: Array  # (loops,): +1 if only a loop's first side is among them, -1 if its second
    pins: Array  # those by which they hold soft bodies
    carriers: Array  # the frames that bear them
    borne: Array  # (carriers, 2, 3): the wrench that holds and moves what each bears, in its axes
    origin_frame: int
    origin: Array  # (3,), in that frame
    axes_frame: int
    axes: Array  # (3, 3), in that frame; reversed if it reads the parent on the child
    sums: Array  # (all parts, 2, 3), scratch


def force_torque(
    mechanism: Mechanism, state: State, shapes: Array, gauge: Gauge, out: Array
) -> None:
    """`out` is (2, 3): the force, and the torque about the gauge's origin, in its axes."""
    h, frames, force, torque = mechanism.timestep, state.before.frames, ZERO, ZERO
    contact_sums(state.contacts, shapes, h, gauge.sums)
    for k in range(len(gauge.parts)):
        touched, applied = gauge.sums[gauge.parts[k]], state.loads[gauge.parts[k]].last
        force += load(touched, 0) + load(applied, 0)
        torque += load(touched, 1) + load(applied, 1)
    for k in range(len(mechanism.loops)):
        loop, row = mechanism.loops[k], first_loop_row(mechanism) + ROWS_PER_LOOP * k
        axes = loop_axes(loop, frames) * (gauge.loop_signs[k] / h)
        pull = combine(axes, load(state.joint_impulse, row))
        anchor = to_world(frames[loop.frames[0]], vec(loop.anchors[0]))
        force += pull
        torque += cross(anchor, pull) + combine(axes, load(state.joint_impulse, row + 1))
    for k in range(len(gauge.pins)):
        pin, row = mechanism.pins[gauge.pins[k]], first_pin_row(mechanism) + gauge.pins[k]
        pull = combine(pin_axes(pin, frames), load(state.joint_impulse, row)) * (-1.0 / h)
        force += pull
        torque += cross(load(state.nodes, pin.node) - load(state.velocity, pin.node) * h, pull)
    for k in range(len(gauge.carriers)):
        frame = frames[gauge.carriers[k]]
        needed = mat(frame.rotation) @ load(gauge.borne[k], 0)
        force -= needed
        torque -= cross(vec(frame.position), needed) + mat(frame.rotation) @ load(gauge.borne[k], 1)
    axes = mat(frames[gauge.axes_frame].rotation) @ mat(gauge.axes)
    origin = to_world(frames[gauge.origin_frame], vec(gauge.origin))
    store(out, 0, combine(axes, force))
    store(out, 1, combine(axes, torque - cross(origin, force)))


READ_GAUGE = Kernel(force_torque)

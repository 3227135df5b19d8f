"""The targets that give the node bad messages, parameters and gamepad mappings."""

import contextlib
import dataclasses
import functools
import json

import rclpy
import yaml
from geometry_msgs.msg import TwistStamped, WrenchStamped
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float64, Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from contactsim import SceneError
from contactsim.ros.node import SimulationNode
from contactsim.ros.outputs import stamp_at
from contactsim.ros.parameters import with_parameters
from contactsim.ros.polling import PollingNode
from contactsim.runtime.options import Options
from reference.fuzzing import mutators
from reference.fuzzing.files import SCENE, good_scene
from reference.scenes import DATA

MAPPING = DATA / "joy_v1.yaml"
_NAMES = [text for text in mutators.TEXTS if text not in ("\0", "\ud800")]
_QUIET = ["--ros-args", "--log-level", "fatal", "--disable-external-lib-logs"]
_running = contextlib.ExitStack()


@contextlib.contextmanager
def ros():
    """The targets run inside this."""
    rclpy.init(args=_QUIET)
    _running.callback(rclpy.shutdown)
    _running.callback(_standing_node.cache_clear)
    with _running:
        yield


@contextlib.contextmanager
def _node(**parameters):
    node = PollingNode("fuzzed", None)
    node._parameter_overrides |= {k: Parameter(k, value=v) for k, v in parameters.items()}
    try:
        options = with_parameters(node, Options(str(SCENE), mode="fast"))
        with contextlib.closing(SimulationNode(node, options)) as simulation:
            yield simulation
    finally:
        node.destroy_node()


@functools.cache
def _standing_node():
    return _running.enter_context(_node())


def _reals(rng, count):
    count = rng.choice([count] * 6 + [0, count + 1])
    return [float(mutators.real(rng)) if rng.random() < 0.4 else 0.01 for _ in range(count)]


def _joints(rng):
    return rng.choice(
        [["turn"], ["gripper"], ["gripper", "turn"]] * 3 + [rng.sample(_NAMES, 2), []]
    )


def _time(rng, stamp):
    stamp.sec = rng.choice([0] * 8 + [1, -1, 2**31 - 1, -(2**31)])
    stamp.nanosec = rng.choice([0, 0, 1, 4 * 10**6, 10**9, 2**32 - 1])


def _fill(rng, *vectors):
    for vector in vectors:
        vector.x, vector.y, vector.z = [*_reals(rng, 3), 0.0, 0.0, 0.0][:3]


def _joint_state(rng):
    names = _joints(rng)
    fields = {field: _reals(rng, len(names)) for field in ("position", "velocity", "effort")}
    return JointState(name=names, **fields)


def _trajectory(rng):
    message = JointTrajectory(joint_names=_joints(rng))
    orders = ["positions", "velocities", "accelerations"][: rng.randint(1, 3)]
    for _ in range(rng.randrange(4)):
        point = JointTrajectoryPoint(**{k: _reals(rng, len(message.joint_names)) for k in orders})
        _time(rng, point.time_from_start)
        message.points.append(point)
    return message


def _twist(rng):
    _fill(rng, (message := TwistStamped()).twist.linear, message.twist.angular)
    return message


def _wrench(rng):
    _fill(rng, (message := WrenchStamped()).wrench.force, message.wrench.torque)
    return message


def _joy(rng):
    axes = [value if not 1e38 < abs(value) < float("inf") else 1.0 for value in _reals(rng, 8)]
    return Joy(axes=axes, buttons=[rng.choice([0, 1, 1, -1]) for _ in range(rng.randrange(12))])


def _text(rng):
    scene = good_scene()
    soft = {key: value for key, value in scene["soft_bodies"]["pad"].items() if key != "attach"}
    name = rng.choice(["new"] * 20 + _NAMES)
    objects = rng.choice(
        [{"bodies": {name: scene["bodies"]["stool"]}}, {"soft_bodies": {name: soft}}]
    )
    texts = [yaml.safe_dump(mutators.tree(rng, objects)), json.dumps(objects)]
    texts.append(mutators.content(rng, texts[1].encode()).decode("latin-1"))
    texts.append(rng.choice([*scene["bodies"], "pad", "arm", name]))
    return String(data=rng.choice(texts).replace("\0", ""))


_MAKERS = {
    JointState: _joint_state,
    JointTrajectory: _trajectory,
    TwistStamped: _twist,
    WrenchStamped: _wrench,
    Joy: _joy,
    String: _text,
    Float64: lambda rng: Float64(data=float(mutators.real(rng))),
    Float64MultiArray: lambda rng: Float64MultiArray(data=_reals(rng, 1)),
}


def _tick(node):
    """As if every topic had a listener."""
    node.tick(2)
    for display in node._displays:
        display.publisher.get_subscription_count()
        display.publish(stamp_at(node.nanoseconds))
    for channel in node.catalogue.channels:
        node.catalogue.read(channel)


def messages(rng, folder):
    """A few in a row, with services between. Each goes straight to its handler."""
    node, refusals = _standing_node(), []
    node.reset()
    for _ in range(count := 4):
        kind = rng.choice(list(_MAKERS))
        handle = rng.choice(
            [h for box, h in node._inputs._inboxes.values() if box.msg_type is kind]
        )
        message = _MAKERS[kind](rng)
        if hasattr(message, "header") and rng.random() < 0.3:
            message.header.frame_id = rng.choice(["tool", "world", rng.choice(_NAMES)])
            _time(rng, message.header.stamp)
        try:
            handle(deserialize_message(serialize_message(message), kind))
        except SceneError as error:
            refusals.append(error)
        service = rng.choice([s for s in node._node.services if "std_srvs" in str(s.srv_type)])
        if rng.random() < 0.3:
            service.callback(service.srv_type.Request(), service.srv_type.Response())
        try:
            _tick(node)
        except SceneError as error:
            raise AssertionError("the node would stop") from error
    if len(refusals) == count:
        raise refusals[0]


def parameters(rng, folder):
    """Not those that start another process, or wait for one."""
    names = {field.name for field in dataclasses.fields(Options)} - {"view", "record"}
    name = rng.choice(sorted(names))
    number = rng.choice([float(mutators.real(rng)), rng.choice([-1, 0, 7, 2**40])])
    value = rng.choice([number, number, rng.choice(_NAMES), True, [1, 2]])
    with _node(**{name: value}) as node:
        node.tick(1)


def gamepad_mapping(rng, folder):
    text = MAPPING.read_bytes()
    mutant = yaml.safe_dump(mutators.tree(rng, yaml.safe_load(text))).encode()
    (folder / "joy.yaml").write_bytes(rng.choice([mutant, mutators.content(rng, text)]))
    with _node(joy_mapping="joy.yaml") as node:
        node._inputs._inboxes["joy"][1](Joy(axes=[0.5] * 8, buttons=[1] * 8))
        node.tick(2)


TARGETS = [messages, parameters, gamepad_mapping]

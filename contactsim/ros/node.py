"""The node: one thread that takes commands, steps the simulation and publishes."""

import math
import signal
import time
from dataclasses import dataclass, fields, replace
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import SetBool, Trigger

from contactsim.errors import SceneError, SimulationError, UnknownNameError
from contactsim.ros.clock import SimulationClock
from contactsim.ros.complaints import Complaints
from contactsim.ros.joints import JointInterface
from contactsim.ros.names import robot_namespace
from contactsim.ros.outputs import Outputs
from contactsim.ros.pacing import Pacer
from contactsim.ros.poses import add_poses
from contactsim.ros.wrenches import add_wrenches
from contactsim.simulation import Simulation

MODES = ("realtime", "fast")
_IDLE = 0.02  # s: in half of this, a request is answered and a paused node repeats its state


@dataclass(frozen=True)
class Options:
    """Also the node's ROS parameters, which take precedence."""

    scene: str = "tomato"
    device: str = ""  # empty for the scene's own
    mode: str = "realtime"
    speed: float = 1.0  # simulated seconds to a second, in realtime mode
    paused: bool = False


class SimulationNode:
    def __init__(self, node: Node, options: Options) -> None:
        if options.mode not in MODES:
            raise UnknownNameError("mode", options.mode, MODES)
        if not 0 < options.speed < math.inf:
            raise SceneError(f"speed must be a positive number, not {options.speed}")
        self._sim = sim = Simulation(options.scene, options.device or None)
        self._node, self._paused, self._running = node, options.paused, True
        self._pacer = Pacer(sim.timestep / options.speed if options.mode == "realtime" else 0.0)
        self._clock = SimulationClock(node, sim.timestep)
        self._outputs, self._complaints = Outputs(node), Complaints(node)
        add_wrenches(sim, self._outputs)
        add_poses(sim, self._outputs)
        self._robots = [  # last, so that whoever is woken by joint states has all the rest
            JointInterface(
                node, robot, robot_namespace(sim.scene, name), self._outputs, self._complaints
            )
            for name, robot in sim.robots.items()
        ]
        node.create_service(SetBool, "~/pause", self._on_pause)
        node.create_service(Trigger, "~/step", self._on_step)
        node.create_service(Trigger, "~/reset", self._on_reset)
        self._executor, self._next_request = SingleThreadedExecutor(), 0.0
        self._executor.add_node(node)
        node.get_logger().info(
            f"running {options.scene} on the {sim.device}, in {options.mode} mode"
        )

    def run(self) -> None:
        """Until `stop`."""
        self._pacer.restart()
        while self._running:
            wait = _IDLE if self._paused else self._pacer.remaining()
            if 0 < wait < _IDLE:
                time.sleep(wait)
            self._take_messages(timeout=_IDLE / 2 if wait >= _IDLE else 0.0)
            if self._paused:
                self._publish()
            elif wait < _IDLE:
                self._step()
                self._pacer.advance()
        self._executor.shutdown()

    def stop(self, *_: object) -> None:
        self._running = False

    def _take_messages(self, timeout: float) -> None:
        """Take commands always, and requests now and then, or while there is time to wait."""
        try:
            for robot in self._robots:
                robot.take_commands()
            if timeout or time.monotonic() > self._next_request:
                self._executor.spin_once(timeout)
                self._next_request = time.monotonic() + _IDLE / 2
        except (UnicodeError, RuntimeError) as error:  # from rclpy, as it unpacks a message
            self._complaints.warn(f"dropped a message that cannot be read: {error}")

    def _step(self) -> bool:
        try:
            self._sim.step()
        except SimulationError as error:
            self._node.get_logger().error(f"paused: {error}")
            self._paused = True
            return False
        if not self._sim.engine.report.converged:
            self._complaints.warn("a step did not converge, and took the solver's best iterate")
        self._clock.steps += 1
        self._publish()
        return True

    def _publish(self) -> None:
        self._outputs.publish(self._clock.publish())

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._paused = request.data
        self._pacer.restart()
        response.success, response.message = True, "paused" if self._paused else "running"
        return response

    def _on_step(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._paused = True
        response.success = self._step()
        response.message = f"paused at {self._sim.time:g} s"
        return response

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._sim.reset()
        self._clock.steps += 1  # so that no two states share a stamp
        self._publish()
        response.success, response.message = True, "back at the start"
        return response


def run_node(options: Options, ros_arguments: list[str]) -> None:
    """Run until SIGINT or SIGTERM."""
    try:
        rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SceneError(f"ROS did not start: {error}") from None
    try:
        node = rclpy.create_node("contactsim")
        simulation = SimulationNode(node, _with_parameters(node, options))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, simulation.stop)
        simulation.run()
        node.destroy_node()
    finally:
        rclpy.try_shutdown()


def _with_parameters(node: Node, options: Options) -> Options:
    values: dict[str, Any] = {}
    descriptor = ParameterDescriptor(read_only=True, dynamic_typing=True)
    for field in fields(options):
        default = getattr(options, field.name)
        value = node.declare_parameter(field.name, default, descriptor).value
        values[field.name] = float(value) if type(value) is int and field.type is float else value
        if type(values[field.name]) is not type(default):
            raise SceneError(
                f"parameter {field.name!r} takes a {type(default).__name__}, not {value!r}"
            )
    return replace(options, **values)

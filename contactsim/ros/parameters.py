"""The node's options as ROS parameters, which override the command line."""

from dataclasses import fields, replace
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from contactsim.errors import SceneError
from contactsim.runtime.options import Options


def with_parameters(node: Node, options: Options) -> Options:
    """The options, with what the node's parameters state."""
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

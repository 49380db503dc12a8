"""ROS parameters made from `Setting`s, so that names, defaults, ranges and descriptions are written once."""

from __future__ import annotations

from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from glyomo_core import Config
from glyomo_core.settings import Setting
from glyomo_core.settings_file import OTHER_SETTINGS


def declare(node: Node, setting: Setting) -> None:
    """Raises `ConfigError` for a bad start-up value."""
    override = _overrides(node).get(setting.name)
    value = setting.default if override is None else setting.checked(override.value)
    node.declare_parameter(setting.name, value, _descriptor(setting), ignore_override=True)


def warn_of_unknown(node: Node) -> None:
    """ROS ignores a misspelt parameter in silence. It is no error, as a `/**` file serves other nodes too."""
    known = {"preset", *OTHER_SETTINGS, *(setting.name for setting in Config.settings())}
    unknown = [name for name in _overrides(node) if not node.has_parameter(name)]
    if others := [name for name in unknown if name in known]:
        node.get_logger().info(f"left to other nodes: {', '.join(others)}")
    for name in unknown:
        if name not in known:
            node.get_logger().warning(f"there is no parameter {name!r}, so it is ignored")


def _overrides(node: Node) -> dict[str, Any]:
    # rclpy has no public way to see an override before declaring it.
    return dict(node._parameter_overrides)


def _descriptor(setting: Setting) -> ParameterDescriptor:
    # Without dynamic typing ROS refuses `revisit_s: 0` for not being `0.0`. `Setting.checked` guards the type.
    descriptor = ParameterDescriptor(description=setting.description, dynamic_typing=True)
    if setting.choices:
        descriptor.additional_constraints = f"One of: {', '.join(setting.choices)}"
    if setting.limits:
        low, high = setting.limits
        if isinstance(setting.default, int):
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor

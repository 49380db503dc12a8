"""ros2 launch glyomo_ros detector.launch.py image:=/camera/image_raw, or source:=rtsp://HOST/PATH"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration

from glyomo_core import Config
from glyomo_core.io.address import is_url
from glyomo_core.io.live import Capture
from glyomo_ros.launching import node, private_file
from glyomo_ros.transport import config_file
from launch import Action, LaunchContext, LaunchDescription

# Empty means unset, so that these override the parameter file only when they are given.
DETECTOR = {
    "preset": "Where the other settings start from.",
    **{setting.name: setting.description for setting in Config.settings()},
}
CAMERA = {setting.name: setting.description for setting in Capture.settings()}


def nodes(context: LaunchContext) -> list[Action]:
    def given(*names: str) -> dict[str, LaunchConfiguration]:
        chosen = ("autostart", "use_sim_time", *names)
        return {name: LaunchConfiguration(name) for name in chosen if context.launch_configurations[name]}

    # launch_ros would go on without a file that it cannot find, and so without the user's settings.
    config, source = Path(context.launch_configurations["config"]).expanduser(), context.launch_configurations["source"]
    if not config.is_file():
        raise FileNotFoundError(f"there is no parameter file {config}")
    if is_url(context.launch_configurations["image"]):  # launch would log it with the failed node's command line
        raise ValueError("image is a topic; give a camera's URL as source:=URL")
    common = {"namespace": LaunchConfiguration("namespace"), "remappings": [("image", LaunchConfiguration("image"))]}
    with_camera = None if source else IfCondition(LaunchConfiguration("camera"))
    sources = [private_file({"source": source})] if source else []
    return [
        node("camera", config, *sources, given(*CAMERA), condition=with_camera, **common),
        node("detector", config, given(*DETECTOR, "frozen_s"), **common),
        node("overlay", given(), condition=IfCondition(LaunchConfiguration("overlay")), **common),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        ("image", "image", "The camera's topic, raw or compressed."),
        ("source", "", "A camera's URL, a V4L2 device, a video or an image folder, to publish on that topic."),
        ("config", str(config_file("default.yaml")), "The parameter file of the detector and the camera."),
        ("namespace", "", "The nodes' namespace. Give each camera its own."),
        ("camera", "false", "Start the camera node even without a source, on the demo scene."),
        ("overlay", "false", "Also start the overlay node."),
        ("autostart", "true", "Configure and activate at start-up."),
        ("use_sim_time", "false", "Take the time from /clock."),
        *((name, "", description) for name, description in (DETECTOR | CAMERA).items()),
    ]
    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])

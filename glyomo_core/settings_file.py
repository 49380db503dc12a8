"""A YAML file of settings. One file may serve the detector, the commands and every node: each takes its own."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from glyomo_core.errors import ConfigError
from glyomo_core.settings import Settings
from glyomo_core.strict_yaml import SafeLoader, TextLoader

_BESIDE_CONFIG = {
    "Capture": "latency_s frozen_s password_file ca_file tls_name tls_verify device_size device_format device_fps",
    "Debounce": "sighting_classes appear_s notice_s gone_s",
    "Storage": "quota_mb clip_before_s clip_after_s clip_fps",
    "Mount": "fixed_mount base_frame pan_joint tilt_joint pan_sign tilt_sign pan_offset_deg tilt_offset_deg "
    "camera_yaw_deg camera_roll_deg encoder_noise_deg joint_timeout_s",
    "Optics": "fov_deg zoom_fov_deg zoom_joint rectified image_delay_s",
    "Pursuit": "automatic target_classes max_predict_s image_timeout_s max_image_age_s manoeuvre_deg_s2 stamp_error_s",
    "Drive": "command command_hz motor_lag_s gain_per_s deadband_deg max_rate_deg_s max_acceleration_deg_s2 "
    "pan_endless pan_min_deg pan_max_deg tilt_min_deg tilt_max_deg target_timeout_s",
    "Hardware": "image_width_px image_height_px lens_fov_deg image_hz image_latency_s joint_hz",
    "nodes": "autostart use_sim_time joint_motion source loop frame_id camera folder target_hz start_enabled "
    "bag topic rate",
}
OTHER_SETTINGS = frozenset(" ".join(_BESIDE_CONFIG.values()).split())
"""The names beside those of `Config`, which cannot import their declarations. Tests keep the two equal."""


@contextmanager
def yaml_document(path: str | os.PathLike[str], loader: type[TextLoader | SafeLoader]) -> Iterator[Any]:
    """Yields the file's content. An error in reading it, or a `ConfigError` within the block, is blamed on the file."""
    try:
        with Path(path).open("rb") as file:  # given the text, an error would quote a line, password and all
            document = yaml.load(file, loader)
        yield document
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except yaml.YAMLError as error:
        raise ConfigError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from error


@contextmanager
def settings_in(path: str | os.PathLike[str], kind: type[Settings]) -> Iterator[dict[str, Any]]:
    """Yields the file's values for `kind`, and any names that are neither its own nor in `OTHER_SETTINGS`.

    A `ConfigError` within the block is blamed on the file.
    """
    types = {each.name: type(each.default) for each in kind.settings()}
    with yaml_document(path, TextLoader) as document:
        if not isinstance(document, dict | None):
            raise ConfigError("expected lines of the form 'name: value'")
        values: dict[str, Any] = {}
        for name, text in _entries(document or {}):
            if name in types or name not in OTHER_SETTINGS:
                value = _parsed(text, types.get(name, str))
                if name in values and values[name] != value:
                    raise ConfigError(f"{name} has different values in two sections")
                values[name] = value
        yield values


def _entries(section: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """A ROS parameter file nests the settings under namespaces, the nodes' names and ros__parameters."""
    for name, value in section.items():
        yield from _entries(value) if isinstance(value, dict) else [(name, value)]


def _parsed(text: object, kind: type) -> object:
    """By the setting's type, since YAML's own guess takes 1e3 for text and a file's name for a date."""
    if kind is bool and isinstance(text, str):
        return yaml.SafeLoader.bool_values.get(text.lower(), text)
    try:
        return kind(text) if isinstance(text, str) else text
    except ValueError:
        return text

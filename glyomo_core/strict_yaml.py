"""YAML loaders that refuse a repeated key. PyYAML's own keep the last value without a word."""

from __future__ import annotations

from typing import Any

import yaml
from yaml.composer import Composer, ComposerError


class _NoRepeats(Composer):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise ComposerError(None, None, f"the key {key.value!r} is repeated in line {key.start_mark.line + 1}")
            seen.add(key.value)
        return node


class TextLoader(_NoRepeats, yaml.BaseLoader):
    """Gives only text, lists and mappings. YAML's own guesses would read a name such as 010 as 8, and no as false."""


class SafeLoader(_NoRepeats, yaml.SafeLoader):
    """Gives numbers and switches too."""

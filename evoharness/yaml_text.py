"""The one reader and writer of YAML, without the ways in which YAML 1.1 misreads a person."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from evoharness.errors import UsageError

_TAG = "tag:yaml.org,2002:"
_INTEGER = re.compile(r"[-+]?(0x[0-9a-fA-F][0-9a-fA-F_]*|0b[01][01_]*|0o[0-7]+|[0-9][0-9_]*)$")
_FLOAT = re.compile(
    r"[-+]?(([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))$"
    r"|\.(nan|NaN|NAN)$"
)
_COMMENT = re.compile(r"[ \t]+(#[^\r\n\0]*)")
_VERILOG_HASH = re.compile(r"#+[\d(`]")
_TEXT_GOING_ON = re.compile(r"#[^\s#]|.*;\s*$")


class _Loader(yaml.SafeLoader):
    """`012` is 12, `1e3` is a number, and `1:30` and dates are text. A repeated key is refused."""

    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own class attribute)
        first: [
            (tag, pattern)
            for tag, pattern in resolvers
            if tag.removeprefix(_TAG) in ("bool", "null", "merge")
        ]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        for key, _ in node.value:
            if key.tag == f"{_TAG}bool":  # Such as a parameter named ON.
                key.tag = f"{_TAG}str"
        return super().construct_mapping(node, deep)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats the key {key.value}")
            seen.add(key.value)
        return node

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        if comment := _swallowed_text(node):
            raise yaml.YAMLError(
                f"line {node.end_mark.line + 1}: `{comment}` is a YAML comment, so the value is "
                f"only `{node.value}`. Put the whole value in quotes; or, if it is a comment, on "
                "a line of its own."
            )
        return node


class _Dumper(yaml.SafeDumper):
    """Quotes any text that either this reader or one of YAML 1.1 would take for a number."""


def _swallowed_text(node: yaml.ScalarNode) -> str:
    """A comment that reads as the rest of an unquoted text, as in `q <= #1 d;`."""
    is_text = node.tag == f"{_TAG}str" or not node.value
    comment = _COMMENT.match(node.end_mark.buffer or "", node.end_mark.pointer or 0)
    if node.style or not is_text or not comment:
        return ""
    one_word = len(node.value.split()) == 1
    goes_on = _VERILOG_HASH.match(comment[1]) or (not one_word and _TEXT_GOING_ON.match(comment[1]))
    return comment[1].strip() if goes_on else ""


def _integer(_: _Loader, node: yaml.ScalarNode) -> int:
    digits = node.value.replace("_", "")
    return int(digits, 10 if digits.lstrip("+-").isdecimal() else 0)


for _kind in (_Loader, _Dumper):
    _kind.add_implicit_resolver(f"{_TAG}int", _INTEGER, list("+-0123456789"))
    _kind.add_implicit_resolver(f"{_TAG}float", _FLOAT, list("+-.0123456789"))
_Loader.add_constructor(f"{_TAG}int", _integer)


def load_yaml(text: str | bytes, origin: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.reader.ReaderError as error:
        raise UsageError(f"Cannot load {origin}: {error.reason}. Save it as UTF-8 text.") from None
    except (yaml.YAMLError, ValueError) as error:
        reason = re.sub(r'in "<\w+ string>", ', "at ", str(error))
        raise UsageError(f"Cannot load {origin}: {reason}") from None


def read_yaml(path: Path) -> Any:
    try:
        return load_yaml(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"Cannot load {path}: {error.strerror}.") from None


def dump_yaml(value: object, **style: Any) -> str:
    """Keys keep their order. `style` is for `yaml.dump`."""
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, **style))

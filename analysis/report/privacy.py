"""Keeps secrets and source text out of a page, which is made to be sent to others.

A setting's text is shown only where it is known to be harmless. What tools and agents print is
never shown: a page counts failures by kind, and the queries have their reasons.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from evoharness.analysis.report.source import Source

HIDDEN = "(not shown)"
_SECRET_KEY = re.compile(
    r"(?i)key|token(?!s\b)|secret|pass(?!_rate|_set|e[sd]|ing)|auth|cred|cookie|licen[sc]e|header"
    r"|(?<![a-z])(pwd?|pin|otp|salt)(?![a-z])|login|user|private|command|arg[sv]|url|address|\benv\b"
)
_PUBLIC_KEYS = frozenset(
    {
        *("experiment", "agent", "proposer", "flow", "search", "executor", "genome", "launcher"),
        *("name", "_target_", "model", "models", "image", "instruction_files"),
        *("design", "designs", "held_out"),
    }
)
_NAMES = re.compile(r"(?!.*://)[\w./:+\-\[\], '\"]*")
_WORD_OR_NUMBER = re.compile(r"[a-z_]{0,12}|v\d{1,3}|[-+]?\d{0,9}(\.\d*)?(e[-+]?\d+)?")
_API_KEY = r"\b(sk|key|ghp|hf)[-_][\w-]{16,}"
_SOURCE_FILE = re.compile(r"(?i).*\.(s?vh?|vhdl?|patch|diff)")
_UNSAFE_PROSE = re.compile(
    r"""
    ```.*?(```|\Z)                                   # a block of code
    | `[^`\n]*[=;][^`\n]*`                           # quoted code
    | \b(module\s+\w+\s*[\#(;].*?\bendmodule\b)
    | (\b(assign\s|always\w*\s*@|if\s*\(|(wire|reg|logic|input|output)\s*\[)
        | \b(local)?param(eter)?\s[^;\n=]*= | \b\w+\s+(\#\(.*?\)\s*)?\w+\s*\(\s*\.\w
        | (?<!\S)\S+\s?(<=|=\s))[^;\n]*;             # a statement
    | (?<!\S)[\w\[\]:.]+=[^\s";]+;
    | \b\d*'s?[hH][\da-fA-F_]{6,}                     # a long constant, which may be a key
    | \b\w+://\S+                                    # an address, which may hold a key
    | """
    + _API_KEY,
    re.VERBOSE | re.DOTALL,
)


def public_settings(value: Any, keys: Sequence[str] = ()) -> Any:
    """`keys` lead to `value`."""
    if value in (None, [], {}) or isinstance(value, bool):
        return value
    if tuple(keys) == ("genome",):
        return public_prose(value)
    if tuple(keys) == ("overrides",):
        return public_overrides(value)
    if any(_SECRET_KEY.search(key) for key in keys):
        return HIDDEN
    if isinstance(value, dict):
        return {
            public_prose(key): public_settings(item, (*keys, key)) for key, item in value.items()
        }
    if isinstance(value, list):
        return [public_settings(item, keys) for item in value]
    return value if not isinstance(value, str) or _is_harmless(keys, value) else HIDDEN


def public_overrides(overrides: Sequence[str]) -> list[str]:
    return [word if _is_public(word) else _hidden(word) for word in overrides]


def public_prose(value: Any, key: str = "") -> Any:
    """Without code and addresses. The proposer reads sources, and may quote them in a genome.

    A text whose `key` is the name of a source file is left out whole.
    """
    if isinstance(value, dict):
        return {public_prose(name): public_prose(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [public_prose(item) for item in value]
    if not isinstance(value, str):
        return value
    return HIDDEN if _SOURCE_FILE.fullmatch(key) else _UNSAFE_PROSE.sub(HIDDEN, value)


def hide_in_sweep_labels(source: Source) -> None:
    """Replaces the view `settings`. Hidden values are numbered, so that settings stay apart."""
    runs = source.rows("FROM settings JOIN runs USING (run_id, seed) ORDER BY folder")
    numbers: dict[str, dict[str, int]] = defaultdict(dict)
    labels = {}
    for run in runs:
        label = run["setting"]
        for word in sorted(run["overrides"], key=len, reverse=True):
            if word in label and not _is_public(word):
                seen = numbers[_hidden(word)]
                label = label.replace(word, _hidden(word, seen.setdefault(word, len(seen) + 1)))
        labels[run["run_id"]] = label
    source.database.execute(
        """CREATE TABLE public_settings AS
        SELECT * REPLACE (($labels::JSON::MAP(VARCHAR, VARCHAR))[run_id] AS setting)
        FROM settings""",
        {"labels": json.dumps(labels)},
    )
    source.database.execute("CREATE OR REPLACE VIEW settings AS FROM public_settings")


def _is_public(override: str) -> bool:
    key, _, text = override.partition("=")
    keys = re.split(r"[./]", key.lstrip("+~"))
    return not any(_SECRET_KEY.search(key) for key in keys) and _is_harmless(keys, text)


def _is_harmless(keys: Sequence[str], text: str) -> bool:
    # Deeper in a suite's settings, the keys are the user's own, and may stand for anything.
    is_ours = keys[-1] in _PUBLIC_KEYS and (keys[0] != "suite" or len(keys) <= 2)
    is_name = is_ours and _NAMES.fullmatch(text) and not re.search(_API_KEY, text)
    return bool(is_name or _WORD_OR_NUMBER.fullmatch(text))


def _hidden(override: str, number: int | None = None) -> str:
    return f"{public_prose(override.partition('=')[0])}={f'(value {number})' if number else HIDDEN}"

"""Genomes and agents for the tests of both suites."""

from importlib import resources

import yaml

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.settings import CommandSettings
from evoharness.search.genome.space import declare


def space(name, **options):
    text = resources.files("evoharness.conf").joinpath(f"genome/{name}.yaml").read_text()
    return declare(yaml.safe_load(text), **options)


def genome(name, **genes):
    declared = space(name)
    return declared.check({**declared.seed_genome, **genes})


def shell_agent(folder, script):
    return CommandAgent(CommandSettings(command=["sh", "-c", script]), Account(folder, None, None))


def write_tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder

"""Genomes and agents for the tests of both suites."""

from importlib import resources

import yaml

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.settings import CommandSettings
from evoharness.search.genome.space import declare
from tests.sandbox import HAS_SANDBOX


def declaration(name):
    return yaml.safe_load((resources.files("evoharness.conf") / f"genome/{name}.yaml").read_text())


def space(name, **options):
    return declare(declaration(name), **options)


def genome(name, **genes):
    declared = space(name)
    return declared.check({**declared.seed_genome, **genes})


def shell_agent(folder, script):
    settings = CommandSettings(command=["sh", "-c", script], sandbox=HAS_SANDBOX)
    return CommandAgent(settings, Account(folder, None, None))


def write_tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder

"""The command line. Wires the parts; nothing else knows Hydra."""

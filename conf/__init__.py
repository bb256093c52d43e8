"""Hydra configuration: experiments, agents, flows, searches and genomes."""

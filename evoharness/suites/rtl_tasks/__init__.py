"""Writing and repairing RTL, on the problems of public benchmarks."""

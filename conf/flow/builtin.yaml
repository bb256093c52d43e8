# Yosys, ABC, Coloquinte and OpenSTA: a placed estimate in a few CPU-seconds.
name: builtin
_target_: evoharness.eda_flow.flows.builtin.BuiltinFlow

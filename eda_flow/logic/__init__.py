"""The and-inverter graph, its file formats and its simulator."""

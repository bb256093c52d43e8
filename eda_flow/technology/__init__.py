"""What a design is built from: a cell library, its wires and its rows."""

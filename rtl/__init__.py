"""The bundled designs, one folder each."""

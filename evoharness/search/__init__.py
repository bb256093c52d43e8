"""The engine. Knows no hardware, model or subprocess."""

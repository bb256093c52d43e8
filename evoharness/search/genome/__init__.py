"""What a harness is made of: its genes, its place in the grid and its objectives."""

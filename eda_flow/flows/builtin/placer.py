"""The child process that runs Coloquinte: reads `circuit.json` and writes `centres.json`."""

import json
from pathlib import Path


def main() -> None:
    import coloquinte  # Not at the top: on some platforms there is none to import.

    job = json.loads(Path("circuit.json").read_bytes())
    widths, side, row_height = job["widths"], job["side"], job["row_height"]
    circuit = coloquinte.Circuit(len(widths))
    circuit.cell_width = widths
    circuit.cell_height = [row_height] * len(widths)
    for cells in job["nets"]:
        pins_x, pins_y = [widths[cell] // 2 for cell in cells], [row_height // 2] * len(cells)
        circuit.add_net(cells, pins_x, pins_y)
    circuit.setup_rows(coloquinte.Rectangle(0, side, 0, side), row_height, True, True)
    parameters = coloquinte.ColoquinteParameters(1)
    # Spreading the cells in two thirds of the steps lengthens the wires by 3%.
    getattr(parameters, "global").penalty.update_factor = 1.4
    circuit.place_global(parameters, None)
    corners = zip(circuit.cell_x, circuit.cell_y, widths, strict=True)
    centres = [(x + width / 2, y + row_height / 2) for x, y, width in corners]
    Path("centres.json").write_text(json.dumps(centres))


if __name__ == "__main__":
    main()

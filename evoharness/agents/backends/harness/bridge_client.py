"""What a stub runs, in the command's sandbox and with only the standard library."""

import json
import os
import select
import socket
import sys
from pathlib import Path

_INPUT_WAIT_S = 0.5
"""An agent's shell often leaves the input open, and never writes to it."""


def main() -> None:
    path, *arguments = sys.argv[1:]
    has_input = sys.stdin and select.select([sys.stdin], [], [], _INPUT_WAIT_S)[0]
    text = sys.stdin.buffer.read().decode(errors="replace") if has_input else ""
    os.chdir(Path(__file__).parent)
    with socket.socket(socket.AF_UNIX) as link:
        link.connect("socket")
        request = {"path": path, "arguments": arguments, "input": text}
        link.sendall(json.dumps(request).encode() + b"\n")
        ran = json.load(link.makefile("rb"))
    sys.stdout.write(ran["output"])
    sys.stderr.write(ran["errors"])
    sys.exit(ran["status"])


if __name__ == "__main__":
    main()

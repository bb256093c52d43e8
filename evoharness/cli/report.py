"""`report`: the HTML page of a run or a sweep."""

from contextlib import suppress
from pathlib import Path

from evoharness.analysis.report.page import write_report
from evoharness.analysis.report.server import ReportServer
from evoharness.cli.arguments import Parser


def main(argv: list[str]) -> int:
    parser = Parser("report")
    parser.add_argument("folders", nargs="+", type=Path, metavar="RUN_OR_SWEEP")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the page here")
    parser.add_argument("--serve", action="store_true", help="keep it live on 127.0.0.1")
    parser.add_argument("--port", type=int, default=0, help="for --serve; by default, a free one")
    args = parser.parse_intermixed_args(argv)
    if not 0 <= args.port < 2**16:
        parser.error("--port must be from 0 to 65535")
    print(write_report(args.folders, args.out))
    if args.serve:
        with ReportServer(args.folders, args.port) as server, suppress(KeyboardInterrupt):
            print(f"Serving {server.url} until Ctrl-C", flush=True)
            server.serve_forever()
    return 0

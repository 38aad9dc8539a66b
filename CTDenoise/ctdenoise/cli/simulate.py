"""`ctdenoise simulate`."""

from argparse import Namespace

from ctdenoise.cli.options import Commands, Outcome, add_command, add_output, add_scan, read_scan_option
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    parser = add_command(commands, "simulate", run)
    add_scan(parser)
    add_output(parser, scan=True)
    level = parser.add_mutually_exclusive_group(required=True)
    level.add_argument("--dose", type=float, metavar="FRACTION", help="of the scan's own dose, such as 0.25")
    level.add_argument("--i0", type=float, metavar="PHOTONS", help="plain Poisson noise with this many photons a ray")
    parser.add_argument(
        "--kernel", default="auto", help="soft, standard, sharp or very-sharp (default: match the scan's own noise)"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Add the noise of a lower dose to a scan."""
    from ctdenoise.io.scans import check_writable, write_scan
    from ctdenoise.workflows.simulate import simulate_scan

    scan = read_scan_option(arguments, progress)
    check_writable(scan, arguments.output, overwrite=arguments.overwrite)
    settings = {name: getattr(arguments, name) for name in ("dose", "i0", "kernel", "seed")}
    scan = simulate_scan(scan, **settings, progress=progress)
    output = write_scan(scan, arguments.output, overwrite=arguments.overwrite, progress=progress)
    return Outcome({"output": str(output), **settings}, f"Wrote {output}, with simulated noise.")

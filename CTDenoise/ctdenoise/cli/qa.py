"""`ctdenoise qa`."""

from argparse import Namespace

from ctdenoise.cli.contrast import point
from ctdenoise.cli.options import Commands, Outcome, add_command, add_model, add_output, add_scan, read_scan_option
from ctdenoise.progress import Progress


def rod(text: str) -> tuple[float, ...]:
    center, _, diameter = text.rpartition(",")
    return *point(center), float(diameter)


def register(commands: Commands) -> None:
    parser = add_command(commands, "qa", run)
    add_scan(parser)
    add_output(parser)
    add_model(parser)
    parser.add_argument("--noise", type=float, metavar="HU", help="first add simulated noise, up to this SD")
    regions = parser.add_argument_group("regions, in LPS mm; each is repeatable, and found automatically by default")
    regions.add_argument("--uniform", type=point, action="append", default=[], metavar="X,Y,Z")
    regions.add_argument("--insert", type=rod, action="append", default=[], metavar="X,Y,Z,DIAMETER")


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Check a model's physics on a phantom or a chest scan, and write a report."""
    from ctdenoise.output import check_output
    from ctdenoise.reports.document import require_reporting

    require_reporting()
    scan = read_scan_option(arguments, progress)
    check_output(arguments.output, folder=True, overwrite=arguments.overwrite, inputs=scan.files)
    from ctdenoise.workflows.denoise import prepare_denoiser
    from ctdenoise.workflows.qa.run import run_qa, write_qa

    results, checks = run_qa(
        scan,
        prepare_denoiser(arguments.model, arguments.device),
        strength=arguments.strength,
        source=arguments.source,
        noise_hu=arguments.noise,
        uniform=arguments.uniform,
        inserts=arguments.insert,
        progress=progress,
    )
    figures = write_qa(results, checks, arguments.output)
    return Outcome(figures, f"Wrote {figures['report']}.")

"""`ctdenoise batch`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_model, add_output, add_reading, add_scheduler
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    parser = add_command(commands, "batch", run)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    add_output(parser)
    add_model(parser)
    add_reading(parser)
    add_scheduler(parser)


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Denoise every CT series and volume file under a folder. A second run skips what is finished."""
    from ctdenoise.workflows.batch.running import DONE, FAILED, IGNORED, SKIPPED, SUMMARY, BatchSettings, run_batch

    names = ("model", "strength", "source", "series", "device", "allow_gaps", "assume_hu", "overwrite")
    settings = BatchSettings(**{name: getattr(arguments, name) for name in names})
    results = run_batch(arguments.folder, arguments.output, settings, scheduler=arguments.scheduler, progress=progress)
    counts = {status: sum(each.status == status for each in results) for status in (DONE, SKIPPED, FAILED, IGNORED)}
    lines = [f"{each.case} failed: {each.message}" for each in results if each.status == FAILED]
    summary = arguments.output / SUMMARY
    lines.append(f"{', '.join(f'{count} {status}' for status, count in counts.items())}. See {summary}.")
    fields = {**counts, "summary": str(summary), "cases": list(map(vars, results))}
    return Outcome(fields, "\n".join(lines), int(counts[FAILED] > 0))

"""`ctdenoise study`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_device, add_output, add_scheduler
from ctdenoise.cli.train import add_vgg
from ctdenoise.progress import Progress, duration


def register(commands: Commands) -> None:
    parser = add_command(commands, "study", run)
    parser.add_argument("study", choices=("real-noise", "multi-source"))
    parser.add_argument("cohort", type=Path, metavar="COHORT.csv")
    add_output(parser)
    parser.add_argument("--budget", choices=("paper", "small"), help="default: paper, which needs a GPU for days")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file with the study's settings to change")
    parser.add_argument("--estimate", action="store_true", help="only say how long it would take")
    add_vgg(parser)
    add_device(parser)
    add_scheduler(parser)


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Run a paper's experiments on a cohort, and write a report. A second run resumes."""
    from ctdenoise.datasets.cohort import read_cohort
    from ctdenoise.reports.document import require_reporting
    from ctdenoise.training.recipe import read_settings

    require_reporting()
    cases, changes = read_cohort(arguments.cohort), read_settings(arguments.config) if arguments.config else {}
    changes |= {name: value for name in ("budget", "vgg") if (value := getattr(arguments, name))}
    from ctdenoise.studies import launch
    from ctdenoise.studies.common import Study
    from ctdenoise.studies.settings import study_settings

    study = Study(
        study_settings(arguments.study, changes), arguments.output, arguments.device, arguments.scheduler, progress
    )
    if not arguments.estimate:
        launch.check_folder(study, cases, overwrite=arguments.overwrite)
    count, seconds = launch.estimate(study, cases)
    cost = (
        f"{count} trainings take about {duration(seconds)} in all on this machine, without building pairs and scoring"
    )
    fields = {"trainings": count, "estimated_seconds": round(seconds)}
    if arguments.estimate:
        return Outcome(fields, f"{cost}.")
    progress(cost, 0, 0)
    report = launch.run(study, cases)
    lines = [*(f"Left out {what}: {why}" for what, why in study.failures.items()), f"Wrote {report}."]
    return Outcome(
        {"report": str(report), **fields, "failures": study.failures}, "\n".join(lines), int(bool(study.failures))
    )

"""`ctdenoise pairs` and `ctdenoise cohort`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_output, add_scheduler
from ctdenoise.cli.register import add_registration, selection_option
from ctdenoise.cli.reporting import text_table
from ctdenoise.errors import InputError
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    add_command(commands, "cohort", run_cohort).add_argument("cohort", type=Path, metavar="COHORT.csv")
    parser = add_command(commands, "pairs", run)
    parser.add_argument("cohort", type=Path, metavar="COHORT.csv")
    add_output(parser)
    parser.add_argument("--noise", choices=("real", "synthetic"), default="real", help="default: real")
    level = parser.add_mutually_exclusive_group()
    level.add_argument("--i0", type=float, metavar="PHOTONS", help="of simulated noise (default: match each case's)")
    level.add_argument("--dose", type=float, metavar="FRACTION", help="of simulated noise, in place of --i0")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--warp", choices=("normal", "low"), default="low", help="the scan to resample (default: low)")
    parser.add_argument("--register-only", action="store_true", help="stop before building, to review the fits")
    parser.add_argument("--case", action="append", metavar="LABEL", help="with --register-only: only this case")
    add_scheduler(parser)
    add_registration(parser)


def run_cohort(arguments: Namespace, progress: Progress) -> Outcome:
    """Check a cohort file, and list its cases with their dose reduction."""
    from statistics import fmean

    from ctdenoise.datasets.cohort import COLUMNS, cell_text, read_cohort
    from ctdenoise.datasets.dose import dose_reduction

    cases, rows, reductions = [], [["case", "patient", "source", "R %", ""]], []
    for case in read_cohort(arguments.cohort):
        paths = (case.normal, case.low, case.nodules, case.exclude)
        problems, reduction = [f"{path} does not exist." for path in paths if path and not path.exists()], None
        try:
            reduction = dose_reduction(case)
        except InputError as error:
            problems.append(str(error))
        reductions += [reduction] if reduction else []
        cells = {name: cell_text(getattr(case, name), arguments.cohort.parent) for name in COLUMNS}
        cases.append({**cells, "dose_reduction": reduction and round(reduction, 1), "problems": problems})
        rows.append(
            [case.case, case.patient_label, case.source, f"{reduction:.1f}" if reduction else "", " ".join(problems)]
        )
    mean = round(fmean(reductions), 1) if reductions else None
    text = text_table(rows) + (f"\nMean dose reduction: {mean} %." if mean else "")
    return Outcome({"cases": cases, "dose_reduction": mean}, text, int(any(case["problems"] for case in cases)))


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Turn a cohort's pairs of scans into a training set."""
    from ctdenoise.datasets.cohort import read_cohort
    from ctdenoise.datasets.layout import registration_folder
    from ctdenoise.datasets.settings import PairSettings
    from ctdenoise.registration.files import SHEET
    from ctdenoise.workflows.pairs.case import FAILED, HELD_BACK
    from ctdenoise.workflows.pairs.cohort import build_dataset, mean_dose_reduction, register_cohort, summary_rows

    cases, folder = read_cohort(arguments.cohort), arguments.output
    plain = ("noise", "i0", "dose", "preset", "warp", "seed", "allow_gaps", "assume_hu")
    settings = PairSettings(
        selection_option(arguments),
        parameter_files=tuple(arguments.parameters),
        **{name: getattr(arguments, name) for name in plain},
    )
    if arguments.case and not (arguments.register_only and set(arguments.case) <= {case.case for case in cases}):
        raise InputError("--case takes a label from the cohort file, and goes with --register-only.")
    if arguments.register_only:
        chosen = [case for case in cases if not arguments.case or case.case in arguments.case]
        results = register_cohort(chosen, folder, settings, scheduler=arguments.scheduler, progress=progress)
    else:
        results = build_dataset(
            cases, folder, settings, overwrite=arguments.overwrite, scheduler=arguments.scheduler, progress=progress
        )
    records, reduction = [each.record for each in results if each.record], mean_dose_reduction(results)
    patches = sum(record.patches for record in records)
    lines = [text_table([row[: 2 if arguments.register_only else None] for row in summary_rows(results)])]
    for result in results:
        lines += [f"{result.case}: {message}" for message in result.messages]
        if result.status == HELD_BACK:
            sheet = registration_folder(folder, result.case) / SHEET
            lines.append(f"{result.case}: see {sheet}. Then put accept or reject in its `review` column.")
    if not arguments.register_only:
        lines.append(f"{folder} holds {patches} patches of {len(records)} cases. The percentages are patches accepted.")
    lines += [f"Mean dose reduction R: {reduction} %."] if reduction else []
    details = [
        {"case": each.case, "status": each.status, "messages": each.messages}
        | {key: getattr(each.record, key, None) for key in ("source", "noise", "patches", "accepted", "dose_reduction")}
        for each in results
    ]
    return Outcome(
        {
            "output": str(folder),
            "patches": patches,
            "cases": len(records),
            "dose_reduction": reduction,
            "details": details,
        },
        "\n".join(lines),
        int(any(each.status in (FAILED, HELD_BACK) for each in results)),
    )

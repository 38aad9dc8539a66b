"""`ctdenoise train`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_device, add_output, add_reading
from ctdenoise.networks import ARCHITECTURES
from ctdenoise.progress import Progress, duration


def register(commands: Commands) -> None:
    parser = add_command(commands, "train", run)
    parser.add_argument("datasets", type=Path, nargs="+", metavar="DATASET", help="made by `ctdenoise pairs`")
    add_output(parser)
    parser.add_argument("--arch", metavar="NAME", help=f"{', '.join(ARCHITECTURES)} (default: swift)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file with the recipe's keys to change")
    for name, kind in _RECIPE_OPTIONS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help="default: the recipe's")
    parser.add_argument("--source", action="append", default=[], metavar="NAME", help="only this source; repeatable")
    parser.add_argument("--from", dest="start", metavar="MODEL", help="fine-tune this model")
    parser.add_argument(
        "--self-supervised",
        action="store_true",
        help="adapt a model (default: `default`) to low-dose scans alone; each DATASET may then be a scan",
    )
    parser.add_argument("--resume", action="store_true", help="go on from the output's latest checkpoint")
    parser.add_argument("--estimate", action="store_true", help="only time a few steps, and say how long it would take")
    add_reading(parser)
    add_vgg(parser)
    add_device(parser)


_RECIPE_OPTIONS = {"steps": int, "batch": int, "patch": int, "learning_rate": float, "seed": int}


def add_vgg(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--vgg", metavar="HUB_NAME_OR_FILE", help="for a perceptual loss (default: fetch timm/vgg19.tv_in1k, 575 MB)"
    )


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Train a model."""
    from ctdenoise.training.recipe import read_settings

    given = {"architecture": arguments.arch, **{name: getattr(arguments, name) for name in _RECIPE_OPTIONS}}
    settings = read_settings(arguments.config) if arguments.config else {}
    settings |= {name: value for name, value in given.items() if value is not None}
    from ctdenoise.workflows.train import TrainingRequest, estimate_training, train_model

    request = TrainingRequest(
        arguments.datasets,
        settings,
        arguments.start,
        arguments.vgg,
        arguments.device,
        arguments.source,
        arguments.self_supervised,
        {name: getattr(arguments, name) for name in ("series", "allow_gaps", "assume_hu")},
    )
    if arguments.estimate:
        result = estimate_training(request)
        text = f"{result['steps']} steps would take about {duration(result['seconds'])} on {result['device']}."
        return Outcome(result, "\n".join([*result["notes"], text]))
    result = train_model(
        request, arguments.output, resume=arguments.resume, overwrite=arguments.overwrite, progress=progress
    )
    lines = [
        f"{source}: PSNR {scores['input_psnr']:.2f} -> {scores['psnr']:.2f} dB in {result['window']} HU, "
        f"bias {scores['bias_hu']:+.1f} HU, on held-out patients."
        for source, scores in result["validation"].items()
    ]
    written = f"Wrote {result['model']}, from step {result['best_step']} of {result['steps']} on {result['device']}."
    return Outcome(result, "\n".join([*result["notes"], *lines, written]))

"""`ctdenoise models`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command
from ctdenoise.errors import InputError
from ctdenoise.models.catalog import named_models, user_folder
from ctdenoise.models.info import read_info
from ctdenoise.networks import ARCHITECTURES
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    actions = commands.add_parser("models", help="List or import models.").add_subparsers(
        required=True, metavar="ACTION"
    )
    add_command(actions, "list", run_list)
    parser = add_command(actions, "import", run_import)
    parser.add_argument("checkpoint", type=Path, metavar="CHECKPOINT")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="the model file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
    parser.add_argument("--format", choices=("ldct-benchmark", "ssinyu"), help="whose checkpoint it is")


def run_import(arguments: Namespace, progress: Progress) -> Outcome:
    """Turn a checkpoint of ldct-benchmark or of SSinyu's RED-CNN into a model file."""
    from ctdenoise.models.importing import import_checkpoint
    from ctdenoise.models.model import save_model
    from ctdenoise.output import check_output

    model, path = import_checkpoint(arguments.checkpoint, arguments.format), arguments.output
    check_output(path, folder=False, overwrite=arguments.overwrite, inputs=[arguments.checkpoint])
    save_model(model, path)
    architecture = model.info.architecture
    return Outcome(
        {"model": str(path), "architecture": architecture}, f"Wrote {path}: {architecture}, {model.info.origin}."
    )


def run_list(arguments: Namespace, progress: Progress) -> Outcome:
    """List the named models and the architectures."""
    names, lines = [], ["Models:"]
    for name, path in named_models().items():
        try:
            info = read_info(path)
        except InputError as error:
            lines.append(f"  (unusable) {error}")
        else:
            names.append(name)
            lines.append(f"  {name}: {info.architecture}; {info.origin}")
    lines += [f"Model files in {user_folder()} are listed too.", f"Architectures: {', '.join(ARCHITECTURES)}"]
    return Outcome({"models": names, "architectures": list(ARCHITECTURES)}, "\n".join(lines))

"""`ctdenoise models`."""

from argparse import Namespace

from ctdenoise.cli.options import Commands, Outcome, add_command
from ctdenoise.errors import InputError
from ctdenoise.models.catalog import named_models, user_folder
from ctdenoise.models.info import read_info
from ctdenoise.networks import ARCHITECTURES
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    actions = commands.add_parser("models", help="List the models.").add_subparsers(required=True, metavar="ACTION")
    add_command(actions, "list", run_list)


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

"""`ctdenoise send`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    parser = add_command(commands, "send", run)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a DICOM series")
    parser.add_argument("--series", metavar="NUMBER_OR_UID", help="which series, where the folder holds several")
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, default=104, help="default: 104")
    parser.add_argument("--called-aet", default="ANY-SCP", metavar="TITLE", help="the PACS's AE title")
    parser.add_argument("--calling-aet", default="CTDENOISE", metavar="TITLE", help="ours (default: CTDENOISE)")


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Send a DICOM series to a PACS."""
    from ctdenoise.io.dicom.pacs import Pacs, send_frames
    from ctdenoise.io.dicom.stacks import choose_stack

    pacs = Pacs(arguments.host, arguments.port, arguments.called_aet, arguments.calling_aet)
    sent = send_frames(choose_stack(arguments.folder, arguments.series).frames, pacs, progress=progress)
    return Outcome({"sent": sent}, f"Sent {sent} images to {pacs}.")

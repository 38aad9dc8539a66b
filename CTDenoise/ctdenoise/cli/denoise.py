"""`ctdenoise denoise`."""

import time
from argparse import SUPPRESS, Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_model, add_output, add_scan, read_scan_option
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    parser = add_command(commands, "denoise", run)
    add_scan(parser)
    add_output(parser, scan=True)
    add_model(parser)
    # For the Slicer panel alone.
    parser.add_argument("--preview", type=Path, help=SUPPRESS)
    parser.add_argument("--preview-from", type=int, default=0, help=SUPPRESS)


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Denoise a scan."""
    started = time.perf_counter()
    from ctdenoise.io.scans import check_writable
    from ctdenoise.output import check_output
    from ctdenoise.preview import Preview

    scan = read_scan_option(arguments, progress)
    check_writable(scan, arguments.output, overwrite=arguments.overwrite)
    if arguments.preview:
        check_output(arguments.preview, folder=False, overwrite=False)
    # Only now load torch, so that bad input is refused at once.
    from ctdenoise.workflows.denoise import cautions, denoise_to, prepare_denoiser, strength_for

    denoiser = prepare_denoiser(arguments.model, arguments.device)
    model, device = denoiser.model, denoiser.device.type
    strength = strength_for(scan, model, arguments.strength)
    notes = cautions(scan, model, arguments.source)
    output = denoise_to(
        arguments.output,
        scan,
        denoiser,
        strength=strength,
        source=arguments.source,
        overwrite=arguments.overwrite,
        preview=arguments.preview and Preview(arguments.preview, arguments.preview_from),
        progress=progress,
    )
    seconds = round(time.perf_counter() - started, 2)
    return Outcome(
        {
            "output": str(output),
            "model": model.name,
            "weights_sha256": model.sha256,
            "strength": strength,
            "device": device,
            "seconds": seconds,
            "notes": notes,
        },
        "\n".join(
            [*notes, f"Wrote {output}: model {model.name}, strength {strength:g}, on {device}, in {seconds:.1f} s."]
        ),
    )

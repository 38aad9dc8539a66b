"""`ctdenoise denoise`."""

import time
from argparse import Namespace

from ctdenoise.cli.options import Commands, Outcome, add_command, add_model, add_output, add_scan, read_scan_option
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    parser = add_command(commands, "denoise", run)
    add_scan(parser)
    add_output(parser, scan=True)
    add_model(parser)


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Denoise a scan."""
    started = time.perf_counter()
    from ctdenoise.io.scans import check_writable, write_scan

    scan = read_scan_option(arguments, progress)
    check_writable(scan, arguments.output, overwrite=arguments.overwrite)
    # Only now load torch, so that bad input is refused at once.
    from ctdenoise.workflows.denoise import cautions, denoise_scan, prepare_denoiser, strength_for

    denoiser = prepare_denoiser(arguments.model, arguments.device)
    model, device = denoiser.model, denoiser.device.type
    strength = strength_for(scan, model, arguments.strength)
    notes = cautions(scan, model, arguments.source)
    scan = denoise_scan(scan, denoiser, strength=strength, source=arguments.source, in_place=True, progress=progress)
    output = write_scan(scan, arguments.output, overwrite=arguments.overwrite, progress=progress)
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

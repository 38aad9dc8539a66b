"""`ctdenoise demo`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_output
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    add_output(add_command(commands, "demo", run), default=Path("ctdenoise-demo"))


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Denoise a generated low-dose chest, and write a picture and scores."""
    from ctdenoise.workflows.demo import run_demo

    result = run_demo(arguments.output, overwrite=arguments.overwrite, progress=progress)
    lines = ["A generated chest with simulated noise, before and after denoising:"]
    for name, scores in result["windows"].items():
        before, after = scores["before"], scores["after"]
        lines.append(
            f"  {name} window {scores['window']} HU: PSNR {before['psnr']:.1f} -> {after['psnr']:.1f} dB, "
            f"SSIM {before['ssim']:.2f} -> {after['ssim']:.2f}"
        )
    lines += [
        f"  {each['diameter_mm']:g} mm nodule: contrast {each['before_hu']} -> {each['after_hu']} HU "
        f"(true: {each['true_contrast_hu']})"
        for each in result["nodules"]
    ]
    return Outcome(result, "\n".join([*lines, f"Open {result['picture']} to see it."]))

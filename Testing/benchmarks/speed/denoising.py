"""The bundled model, beside RED-CNN's plain forward pass."""

import shutil

import ctdenoise
from Testing.benchmarks.common import fastest, in_own_process, print_table, run_command
from Testing.benchmarks.speed.inputs import CHEST, SMALL, long_series
from Testing.benchmarks.speed.networks import plain_seconds


def in_memory(path):
    scan = ctdenoise.read(path)
    return fastest(lambda: ctdenoise.denoise(scan), repeats=2)


def jobs(folder):
    output = "-o", folder / "out", "--overwrite"
    for path, repeats in ((min(CHEST.iterdir()), 3), (SMALL, 3), (CHEST, 3), (long_series(folder, 1500), 1)):
        slices = len(list(path.glob("*"))) or 1
        yield "`denoise`, DICOM to DICOM", slices, *min(run_command("denoise", path, *output) for _ in range(repeats))
    for path in (SMALL, CHEST):
        yield "`ctdenoise.denoise`, in memory", len(list(path.iterdir())), *in_own_process(in_memory, path)
    for count in (3, 30):
        for number in range(count):
            shutil.copytree(SMALL, folder / f"{count}/{number}", copy_function=shutil.copyfile)
        yield (
            f"`batch`, {count} scans",
            16 * count,
            *run_command("batch", folder / str(count), "-o", folder / f"{count}+"),
        )


def report(folder):
    peer, peak = in_own_process(plain_seconds, "red-cnn", 512)
    rows = ((*job, round(peer * job[1] / job[2])) for job in jobs(folder))
    print_table(["", "Slices", "Seconds", "Peak GB", "Times the peer"], [("The peer", 1, peer, peak, 1), *rows])
    print_table(["", "Seconds"], [("`--help`", min(run_command("--help")[0] for _ in range(3)))])

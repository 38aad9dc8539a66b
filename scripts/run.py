"""Set up an environment of its own in the checkout, and run the demo, the tests or the static checks in it.

python scripts/run.py demo|test|check [more arguments for `ctdenoise demo` or pytest]
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")
PINS = ROOT / "requirements-dev.txt"
# The DICOM validator, and what Qt needs even off screen.
DEBIAN_PACKAGES = "dicom3tools libegl1 libgl1 libxkbcommon0 libdbus-1-3 libfontconfig1 fonts-dejavu-core".split()


def run(program: str, *arguments: object, folder: Path | None = ROOT, **variables: str) -> None:
    command = list(map(str, (PROGRAMS / program, *arguments)))
    if code := subprocess.call(command, cwd=folder, env=os.environ | variables):
        sys.exit(code)


def install(*arguments: object) -> None:
    if not shutil.which("pip", path=PROGRAMS):
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Checking the packages in {ENVIRONMENT}; the first time takes some minutes.", flush=True)
    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments, "-e", ROOT)


def install_system_packages() -> None:
    if not shutil.which("apt-get"):
        return
    if subprocess.run(["dpkg", "-s", *DEBIAN_PACKAGES], capture_output=True).returncode:
        apt = [*["sudo"] * (os.geteuid() != 0), "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", *DEBIAN_PACKAGES], check=True)


def demo(arguments: list[str]) -> None:
    install("-c", PINS)
    run("ctdenoise", "demo", *arguments, folder=None)


def test(arguments: list[str]) -> None:
    install_system_packages()
    install("-r", PINS)
    # Like Slicer, the extension's tests must run in a process that never loads torch.
    for selection in [arguments] if arguments else [[], ["Testing/extension"]]:
        run("pytest", "-q", "-n", "auto", "--maxprocesses=4", *selection, OMP_NUM_THREADS="1")


def check(arguments: list[str]) -> None:
    install("-r", PINS)
    for command in ("ruff check", "ruff format --check", "mypy", "lint-imports"):
        run(*command.split())


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (demo, test, check)}
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("CTDenoise needs Python 3.11 or newer.")
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    jobs[sys.argv[1]](sys.argv[2:])

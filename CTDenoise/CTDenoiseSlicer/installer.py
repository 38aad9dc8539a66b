"""Installing the engine's libraries into Slicer's Python, with consent and without changing those that Slicer uses."""

import importlib
import platform
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import slicer

import ctdenoise
from ctdenoise.errors import InputError
from CTDenoiseSlicer.child import PRIVATE_PACKAGES
from CTDenoiseSlicer.jobs import JobFailed, start_python
from CTDenoiseSlicer.tasks import Cancelled, Status, Steps, scratch_folder

_SLICERS_OWN = ("numpy", "scipy", "pydicom", "simpleitk", "pillow")
_ENGINE = Path(ctdenoise.__file__).parent
_DOWNLOADS = {
    "torch": "PyTorch: about 200 MB, or up to 3 GB with an NVIDIA graphics card",
    "itk-elastix": "itk-elastix, for registration: about 250 MB (1.6 GB on disk)",
    "astra-toolbox": "astra-toolbox, for simulated noise: up to 400 MB. Its licence is GPL-3, unlike the rest",
}


def ensure_engine(*optional: str, ask: bool = True) -> Steps[None]:
    """Install whatever is missing of the base requirements and of these optional ones."""
    if "astra-toolbox" in optional and sys.platform == "darwin":
        raise InputError("Simulating noise needs astra-toolbox, which does not exist for macOS. All else works.")
    missing = missing_requirements(*optional)
    needs_old_numpy = _is_intel_mac() and not (PRIVATE_PACKAGES / "numpy").is_dir()
    if not (missing or needs_old_numpy):
        return
    if slicer.app.testingEnabled():
        raise InputError(f"Slicer installs nothing in testing mode. Missing: {', '.join(missing)}.")
    if ask and not slicer.util.confirmOkCancelDisplay(_question(missing), "CTDenoise"):
        raise Cancelled
    with scratch_folder() as scratch:
        constraints = scratch / "constraints.txt"
        constraints.write_text("\n".join(_constraints()))
        if "torch" in missing and sys.platform != "darwin":
            yield from _install_torch(missing.pop("torch"), constraints)
        if missing:
            slicer.packaging.pip_install(list(missing.values()), constraints=constraints, requester="CTDenoise")
        if needs_old_numpy:
            slicer.packaging.pip_install(
                ["numpy<2", "--no-deps", "--target", str(PRIVATE_PACKAGES)], requester="CTDenoise"
            )
    importlib.invalidate_caches()


def missing_requirements(*optional: str) -> dict[str, str]:
    """Each missing package's name, and what to ask pip for."""
    import slicer.packaging

    wanted = slicer.packaging.load_requirements(_ENGINE / "requirements.txt")
    wanted += [
        each for each in slicer.packaging.load_requirements(_ENGINE / "requirements-train.txt") if each.name in optional
    ]
    return {
        each.name: f"{each.name}{each.specifier}"
        for each in wanted
        if each.name.lower() not in _SLICERS_OWN and not slicer.packaging.pip_check(each)
    }


def _question(missing: dict[str, str]) -> str:
    lines = [text for name, text in _DOWNLOADS.items() if name in missing]
    if small := [name for name in missing if name not in _DOWNLOADS]:
        lines.append(f"{', '.join(small)}: under 50 MB together")
    listed = "\n".join(f"  - {line}" for line in lines or ["numpy 1, for PyTorch alone: 20 MB"])
    return (
        f"CTDenoise needs to download and install:\n\n{listed}\n\n"
        "Slicer's own numpy, scipy, pydicom, SimpleITK and pillow stay as they are. Continue?"
    )


def _constraints() -> list[str]:
    pins = []
    for name in _SLICERS_OWN:
        try:
            pins.append(f"{name}=={version(name)}")
        except PackageNotFoundError:
            continue
    if sys.platform == "win32":
        pins.append("torch<2.13")  # Later wheels hold paths too long for Slicer's folder.
    return [*pins, "torch<=2.2.2", "itk-elastix<0.22"] if _is_intel_mac() else pins


def _install_torch(requirement: str, constraints: Path) -> Steps[None]:
    """With the PyTorch extension's own tool, which picks the CUDA build that suits the driver.

    The extension's `installTorch` takes no constraints and ends by importing torch into Slicer.
    """
    slicer.packaging.pip_ensure(
        ["light-the-torch>=0.5"], constraints=constraints, prompt_install=False, requester="CTDenoise"
    )
    log = constraints.with_name("log.txt")
    with log.open("wb") as file:
        arguments = ["-m", "light_the_torch", "install", requirement, "-c", constraints]
        process = start_python(arguments, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        while process.poll() is None:
            yield Status("Installing PyTorch, which takes some minutes", waiting=True)
    except Cancelled:
        # Stopping pip halfway would leave a broken torch that counts as installed.
        while process.poll() is None:
            yield Status("Stopping once PyTorch is installed", waiting=True)
        raise
    if process.returncode:
        raise JobFailed("PyTorch could not be installed. Behind a proxy?", log.read_text("utf-8", "replace"))


def _is_intel_mac() -> bool:
    """True under Rosetta too."""
    return sys.platform == "darwin" and platform.machine() == "x86_64"

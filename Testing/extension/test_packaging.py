"""The extension as CMake would install it: only listed files, and all modules in one folder."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
MODULES = [
    REPOSITORY / name for name in re.findall(r"add_subdirectory\((\w+)\)", (REPOSITORY / "CMakeLists.txt").read_text())
]


def listed_files(module):
    text = (module / "CMakeLists.txt").read_text().replace("${MODULE_NAME}", module.name)
    return [name for names in re.findall(r"set\(MODULE_PYTHON_\w+([^)]*)\)", text) for name in names.split()]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    installed = tmp_path_factory.mktemp("qt-scripted-modules é")
    for module in MODULES:
        for name in listed_files(module):
            assert not (installed / name).exists(), f"two modules install {name}"
            (installed / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(module / name, installed / name)
    # Shows that this copy of the engine runs, and not one that pip installed.
    (installed / "ctdenoise/version.py").write_text('__version__ = "9.9.9"')
    command = [
        sys.executable,
        "-m",
        "Testing.extension.host.run_script",
        installed / "Resources/CTDenoiseBatch.py",
        "--",
    ]
    return lambda *words: subprocess.run([*command, *words], cwd=REPOSITORY, capture_output=True, text=True)


@pytest.mark.parametrize("module", MODULES)
def test_cmake_lists_every_file(module):
    files = {path.relative_to(module).as_posix() for path in module.rglob("*") if path.is_file()}
    assert {name for name in files if not re.search("__pycache__|egg-info|CMakeLists", name)} == set(
        listed_files(module)
    )


def test_the_demo_runs_from_the_installed_tree(batch, tmp_path):
    done = batch("demo", "-o", tmp_path / "demo", "--json")
    assert done.returncode == 0, done.stderr
    assert Path(json.loads(done.stdout)["picture"]).is_file()
    assert b"CTDenoise 9.9.9 denoised" in (tmp_path / "demo/denoised.nrrd").read_bytes()


@pytest.mark.parametrize(("words", "code"), [(["--help"], 0), ([], 2), (["denoise", "nowhere", "-o", "out"], 2)])
def test_the_batch_script_always_exits_with_the_commands_code(batch, words, code):
    done = batch(*words)
    assert done.returncode == code
    assert "ctdenoise" in done.stdout + done.stderr

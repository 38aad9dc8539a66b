"""What is asked of pip. Nothing is installed: slicer.packaging's installing calls are recorded."""

import platform
import sys
from importlib.metadata import version
from types import SimpleNamespace

import pytest
import slicer

from ctdenoise import InputError
from CTDenoiseSlicer import installer
from CTDenoiseSlicer.tasks import Cancelled, finish


@pytest.fixture
def pip_calls(monkeypatch):
    calls = []

    def record(requirements, constraints=None, **options):
        calls.append((" ".join(requirements), constraints.read_text().split() if constraints else []))

    monkeypatch.setattr(slicer.packaging, "pip_check", lambda requirement: False)
    monkeypatch.setattr(slicer.packaging, "pip_install", record, raising=False)
    monkeypatch.setattr(slicer.packaging, "pip_ensure", record, raising=False)
    ended = SimpleNamespace(poll=lambda: 0, returncode=0)
    monkeypatch.setattr(installer, "start_python", lambda words, **streams: record(words[1:4]) or ended)
    return calls


def test_nothing_is_installed_without_consent(pip_calls, monkeypatch):
    monkeypatch.setattr(slicer.app, "confirm", False)
    with pytest.raises(Cancelled):
        finish(installer.ensure_engine("astra-toolbox"))
    assert all(words in slicer.app.questions[-1] for words in ("PyTorch: about 200 MB", "GPL-3"))
    assert not pip_calls


def test_slicers_own_packages_are_pinned_and_windows_gets_an_older_torch(pip_calls, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        finish(installer.ensure_engine())
    requested, constraints = pip_calls[-1]
    assert pip_calls[1][0] == "light_the_torch install torch>=2.2"
    assert "safetensors" in requested and "numpy" not in requested and "astra" not in requested
    assert {f"numpy=={version('numpy')}", f"pydicom=={version('pydicom')}", "torch<2.13"} <= set(constraints)


def test_an_intel_mac_gets_torch_22_with_a_numpy_of_its_own_and_no_astra(pip_calls, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with pytest.raises(InputError, match="macOS"):
        finish(installer.ensure_engine("astra-toolbox"))
    finish(installer.ensure_engine())
    assert "torch<=2.2.2" in pip_calls[0][1]
    assert pip_calls[1][0].startswith("numpy<2 --no-deps --target")

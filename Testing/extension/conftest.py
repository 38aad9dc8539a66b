"""These tests run in a process of their own, which like Slicer's must never load the engine's libraries."""

import sys
import tempfile
from pathlib import Path

import pytest
import slicer

from Testing.extension.host import application, pythonqt

application.start()


@pytest.fixture(autouse=True)
def fresh_slicer(tmp_path_factory, monkeypatch):
    slicer.mrmlScene.Clear(0)
    slicer.dicomDatabase = application.Database(tmp_path_factory.mktemp("database"))
    slicer.app.errors_shown.clear()
    pythonqt.Settings.stored.clear()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))
    yield
    assert not pythonqt.slot_errors
    assert not {"torch", "itk", "astra"} & set(sys.modules)
    assert not list(Path(tempfile.gettempdir()).glob("ctdenoise-*")), "a copy of the scan was left behind"


@pytest.fixture
def panel():
    from Testing.extension.host import user

    widget = user.open_module("CTDenoise")
    yield widget.panel
    user.close_module(widget)

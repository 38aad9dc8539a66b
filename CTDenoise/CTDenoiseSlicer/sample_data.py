"""Generated scans for Slicer's Sample Data module. Nothing is downloaded."""

from collections.abc import Callable
from pathlib import Path

import slicer

from ctdenoise.quality.windows import WINDOWS
from ctdenoise.scan import Scan
from CTDenoiseSlicer import volumes
from CTDenoiseSlicer.tasks import finish
from CTDenoiseSlicer.volumes import Node

RESOURCES = Path(__file__).parents[1] / "Resources"


def register_sample(name: str, load: Callable[[], object]) -> None:
    from SampleData import SampleDataLogic

    SampleDataLogic.registerCustomSampleDataSource(
        category="CTDenoise",
        sampleName=name,
        uris="generated",
        thumbnailFileName=str(RESOURCES / "Icons" / "CTDenoise.png"),
        customDownloader=lambda source: load(),
    )


def load_low_dose_chest(*, slices: int = 25) -> Node:
    from ctdenoise.simulation.thorax import generate_thorax, low_dose_thorax

    node = add_scan(low_dose_thorax(generate_thorax(slices=slices)), "Generated low-dose chest")
    slicer.util.setSliceViewerLayers(background=node, fit=True)
    return node


def add_scan(scan: Scan, name: str) -> Node:
    return volumes.add_to_scene(finish(volumes.volume_from(scan)), name, window=WINDOWS["lung"])

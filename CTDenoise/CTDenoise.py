"""The CTDenoise module's entry: Slicer finds these four classes by their names.

Imports wait until they are needed, so that Slicer starts quickly and an old Slicer gets a message.
"""

# Annotations stay unevaluated, for the Python of an old Slicer.
from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
)

from CTDenoiseSlicer.compatibility import why_unsupported
from CTDenoiseSlicer.module_widget import PanelWidget


class CTDenoise(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = "CTDenoise"
        parent.categories = ["Filtering.Denoising"]
        parent.contributors = ["The CTDenoise developers"]
        parent.helpText = (
            "Remove noise from a low-dose CT scan, compare, measure a nodule's contrast, and export DICOM."
        )
        parent.acknowledgementText = "The bundled model learnt from public scans of The Cancer Imaging Archive."
        if not why_unsupported():
            slicer.app.connect("startupCompleted()", _register)


def _register() -> None:
    from CTDenoiseSlicer import sample_data, views

    views.register_layout()
    sample_data.register_sample("Generated low-dose chest", sample_data.load_low_dose_chest)


class CTDenoiseWidget(PanelWidget):
    def create_panel(self) -> Any:
        from CTDenoiseSlicer.panels.reading import ReadingPanel

        return ReadingPanel(self.layout, CTDenoiseLogic())


class CTDenoiseLogic(ScriptedLoadableModuleLogic):
    """For Slicer's console and scripts. Each call takes nodes, and returns when it is done."""

    def denoise(self, volume: Any, **options: Any) -> Any:
        """Return a new, denoised volume. Options: model, strength, device, source, assume_hu."""
        from CTDenoiseSlicer import installer, results, tasks

        tasks.finish(installer.ensure_engine())
        return tasks.finish(results.denoise(volume, **options))[0].node

    def set_strength(self, denoised: Any, strength: float) -> None:
        from CTDenoiseSlicer import results, tasks

        tasks.finish(results.DenoisedVolume(denoised).set_strength(strength))

    def contrast(self, volumes: Sequence[Any], center: Sequence[float], *, length: float = 10, count: int = 8) -> Any:
        """One result for each volume, on radial lines from a centre in RAS."""
        from CTDenoiseSlicer import nodules, views

        return nodules.measure(volumes, nodules.radial_lines_in_ras(center, count, length, views.view_normal()))

    def export(self, denoised: Any, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a .nrrd, .nii.gz or .mha file, or else a DICOM folder."""
        from CTDenoiseSlicer import exporting, results, tasks

        tasks.finish(exporting.export(results.DenoisedVolume(denoised), Path(path), overwrite=overwrite))


class CTDenoiseTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_a_nodule_stands_out_more_after_denoising()

    def test_a_nodule_stands_out_more_after_denoising(self) -> None:
        from CTDenoiseSlicer.installer import missing_requirements
        from CTDenoiseSlicer.sample_data import load_low_dose_chest

        if slicer.app.testingEnabled() and missing_requirements():
            self.skipTest("Slicer installs nothing in testing mode, and the engine's libraries are missing")
        slicer.mrmlScene.Clear(0)
        logic, scan = CTDenoiseLogic(), load_low_dose_chest(slices=3)
        before, after = logic.contrast([scan, logic.denoise(scan)], (92, -30, 0))
        self.assertAlmostEqual(after.region_michelson, 0.746, delta=0.03)
        self.assertGreater(after.contrast_to_noise, 2 * before.contrast_to_noise)

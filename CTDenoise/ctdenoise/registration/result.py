"""A registered pair with the measures of its fit, and its folder."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from ctdenoise.deformation import Deformation
from ctdenoise.io.volume import write_volume
from ctdenoise.output import check_output, staged_folder, write_json
from ctdenoise.progress import Progress, silent
from ctdenoise.provenance import Provenance
from ctdenoise.quality.agreement import measure_agreement
from ctdenoise.quality.noise import noise_sd, scan_noise, uniform_patches
from ctdenoise.quality.patches import PatchMaps, Selection, patch_geometry
from ctdenoise.quality.tissues import Tissue, find_tissues
from ctdenoise.registration import checks, files, transforms
from ctdenoise.registration.sheet import save_registration_sheet
from ctdenoise.scan import Scan
from ctdenoise.warping import padding_of, warp

_TISSUE_HU = -950


@dataclass(frozen=True, eq=False)
class Registration:
    normal: Scan
    low: Scan
    transform: sitk.Transform
    """From the normal-dose scan's points to the low-dose scan's, in LPS mm."""
    registered: Scan
    """The low-dose scan on the normal-dose scan's grid."""
    valid: NDArray[np.bool_]
    jacobian: Scan
    maps: PatchMaps
    selection: Selection
    report: dict[str, Any]

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False, **more_to_report: Any) -> None:
        folder = Path(folder)
        check_output(folder, folder=True, overwrite=overwrite, inputs=(*self.normal.files, *self.low.files))
        grid = patch_geometry(self.normal.plane_geometry(), self.selection.patch)
        with staged_folder(folder) as staging:
            write_volume(self.registered, staging / files.REGISTERED)
            for name, volume in {
                files.VALID: Scan(self.valid.view(np.uint8), self.normal.geometry),
                files.JACOBIAN: self.jacobian,
                files.SSIM: Scan(self.maps.ssim, grid),
                files.HU_DIFFERENCE: Scan(self.maps.hu_difference, grid),
                files.TISSUE: Scan(self.maps.tissue, grid),
                files.ACCEPTED: Scan(self.maps.accepted(self.selection).view(np.uint8), grid),
            }.items():
                write_volume(volume, staging / name, compress=volume.voxels.dtype == np.uint8)
            transforms.write_transform(self.transform, staging / files.TRANSFORM)
            shift = np.array(self.report["shift_mm"])
            save_registration_sheet(self.normal, self.low, self.registered, shift=shift, path=staging / files.SHEET)
            write_json(self.report | more_to_report, staging / files.REPORT)


def assess(
    normal: Scan,
    low: Scan,
    transform: sitk.Transform,
    *,
    selection: Selection,
    landmarks: tuple[NDArray, NDArray] | None = None,
    progress: Progress = silent,
) -> Registration:
    """Warp the low-dose scan, and measure the fit."""
    deformation = transforms.deformation_of(transform, normal)
    voxels, valid = warp(low, deformation, onto=normal, keep_noise=True, progress=progress)
    valid &= ~padding_of(normal)
    origin = low.provenance if low.is_simulated else Provenance("registered")
    registered = Scan(voxels, normal.geometry, origin)
    planes = [normal.planes(each) for each in (normal.voxels, voxels, valid)]
    maps, structure_ssim = measure_agreement(*planes, pixel_mm=normal.pixel_mm, selection=selection, progress=progress)
    jacobian = Scan(deformation.jacobian(), deformation.grid)
    shared, lung = _shared_tissue(normal, valid, deformation)
    folded = float(np.mean(jacobian.voxels[shared] <= 0)) if shared.any() else 0.0
    overlap = _millilitres(normal, valid) / max(min(_millilitres(normal), _millilitres(low)), 1e-9)
    accepted = maps.accepted(selection)
    acceptance = maps.acceptance(accepted)
    moves = (deformation.points - deformation.grid.all_points(shared.shape))[shared if shared.any() else ~shared]
    report = {
        **_landmark_errors(transform, landmarks),
        "folded_fraction": folded,
        "accepted_fraction": acceptance.pop("all") or 0.0,
        "accepted_by_tissue": acceptance,
        "accepted_patches": int(accepted.sum()),
        "noise_kept": _noise_kept(low, planes),
        "shift_mm": moves.mean(axis=0).round(2).tolist(),
        "simulated": low.is_simulated,
        "selection": vars(selection),
        "problems": checks.pairing_problems(normal, low)
        + checks.fit_problems(overlap=overlap, folded=folded, structure_ssim=structure_ssim),
        "notes": checks.differences(
            normal, low, lung_volume_ratio=float(jacobian.voxels[lung].mean()) if lung.any() else None
        ),
    }
    return Registration(normal, low, transform, registered, valid, jacobian, maps, selection, report)


def _landmark_errors(transform: sitk.Transform, landmarks: tuple[NDArray, NDArray] | None) -> dict[str, Any]:
    if landmarks is None:
        return {"landmark_error_mm": None}
    errors = np.linalg.norm(transforms.map_points(transform, landmarks[0]) - landmarks[1], axis=1)
    return {
        "landmark_error_mm": round(float(errors.mean()), 3),
        "landmark_error_before_mm": round(float(np.linalg.norm(landmarks[0] - landmarks[1], axis=1).mean()), 3),
        "landmark_errors_mm": errors.round(2).tolist(),
    }


def _shared_tissue(normal: Scan, valid: NDArray, deformation: Deformation) -> tuple[NDArray, NDArray]:
    """Among the deformation's nodes, those in tissue that both scans show, and those in such lung."""
    shapes = zip(valid.shape, deformation.points.shape, strict=False)
    nearest = np.ix_(*(np.linspace(0, fine - 1, coarse).round().astype(int) for fine, coarse in shapes))
    coarse = replace(normal, voxels=normal.voxels[nearest])
    tissues = np.empty(coarse.voxels.shape, np.uint8)
    normal.planes(tissues)[...] = [find_tissues(image, 3) for image in normal.planes(coarse.voxels)]
    return valid[nearest] & (tissues != Tissue.AIR), valid[nearest] & (tissues == Tissue.LUNG)


def _millilitres(scan: Scan, where: NDArray | None = None) -> float:
    tissue = scan.voxels[:, ::2, ::2] > _TISSUE_HU
    count = np.count_nonzero(tissue if where is None else tissue & where[:, ::2, ::2])
    return float(4 * count * abs(np.linalg.det(scan.geometry.affine)) / 1000)


def _noise_kept(low: Scan, planes: list[NDArray]) -> float | None:
    """Each scan is measured in its own flattest regions, so this is good to a few per cent."""
    (after,), before = uniform_patches(planes[1], planes[1]), scan_noise(low.planes())
    return round(noise_sd(after) / before, 3) if before and len(after) else None

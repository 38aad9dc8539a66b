"""Cohort files from the public scans, for the recorded trainings and studies: python -m ... -o DIR."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import ctdenoise
from ctdenoise.datasets.cohort import Case, write_cohort
from ctdenoise.io.markups import write_points
from ctdenoise.quality.lesions import Lesion, clear_sites, with_lesions
from ctdenoise.quality.tissues import Tissue, find_tissues
from ctdenoise.workflows.practice import LOW, NORMAL, write_practice_pair
from Testing.benchmarks.common import DATA

CHESTS = [
    "train/ge/RIDER-0117",
    "train/ge/LIDC-0002",
    "train/philips/Lung_Dx-A0001-soft",
    "train/siemens/R01-001",
    "train/siemens/Lung_Dx-A0002-soft",
]
OTHERS = ["train/ge/HCC_006", "train/ge/CRLM-1004", "train/siemens/TCGA-DE-A4MA"]
TEST = ["test/ge/LIDC-0001", "test/ge/CRLM-1006", "test/philips/LIDC-0314", "test/siemens/LungFCP-0001"]
UNPAIRED = "train/ge/A056396"
NODULE = Lesion(2.5, 550)


def slab(name, slices):
    """The run of slices with the most lung."""
    scan = ctdenoise.read(DATA / name)
    lung = [np.mean(find_tissues(image, scan.pixel_mm) == Tissue.LUNG) for image in scan.voxels]
    count = min(slices, len(lung))
    first = int(np.convolve(lung, np.ones(count), "valid").argmax())
    return ctdenoise.Scan(scan.voxels[first : first + count], scan.geometry.regridded(1, start=(0, 0, first)))


def with_nodule(scan):
    """Three slices deep, so that it is still there after the second breath."""
    middle, voxels = len(scan.voxels) // 2, scan.voxels.copy()
    sites = clear_sites(voxels[middle], NODULE, pixel_mm=scan.pixel_mm, count=1)
    for index in range(middle - 1, middle + 2):
        voxels[index] = with_lesions(voxels[index], NODULE, sites, pixel_mm=scan.pixel_mm)
    return replace(scan, voxels=voxels), scan.geometry.to_points([(*sites[0][::-1], middle)])


def paired(folder):
    cases = []
    for seed, name in enumerate(CHESTS):
        _, vendor, label = name.split("/")
        scan, center = with_nodule(slab(name, 14))
        write_practice_pair(scan, own := folder / "paired" / label, dose=0.06, seed=seed, overwrite=True)
        write_points(center, own / "nodules.mrk.json")
        cases.append(Case(label, own / NORMAL, own / LOW, vendor, nodules=own / "nodules.mrk.json"))
    write_cohort(cases, folder / "paired.csv")


def vendors(folder):
    """With no low-dose scans, so that their noise is simulated."""

    def case(name, role="normal"):
        _, vendor, label = name.split("/")
        scan = ctdenoise.read(DATA / name)
        step = len(scan.voxels) // (3 if name in (*TEST, UNPAIRED) else 8)
        spread = ctdenoise.Scan(scan.voxels[step // 2 :: step], scan.geometry.regridded((1, 1, step)))
        return Case(
            label, source=vendor, **{role: ctdenoise.write(spread, folder / f"vendors/{label}.nrrd", overwrite=True)}
        )

    training, test = list(map(case, CHESTS + OTHERS)), list(map(case, TEST))
    write_cohort(training, folder / "training.csv")
    write_cohort(test, folder / "test.csv")
    write_cohort([*training, *test, case(UNPAIRED, "low")], folder / "vendors.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True)
    output = parser.parse_args().output
    vendors(output)
    paired(output)

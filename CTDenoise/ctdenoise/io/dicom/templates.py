"""The header that an output slice starts from: its source's, or a blank one."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.tag import Tag
from pydicom.uid import generate_uid

from ctdenoise.geometry import Geometry
from ctdenoise.io.dicom.encoded import encoded, new_dataset
from ctdenoise.io.dicom.encoding import decimal_string
from ctdenoise.io.dicom.frames import Frame
from ctdenoise.scan import Scan

# What describes the source's own bytes or identity, and would be false of a new image.
_STALE = frozenset(
    map(
        Tag,
        """InstanceCreatorUID SourceImageSequence DerivationCodeSequence IconImageSequence NumberOfFrames
        SmallestImagePixelValue LargestImagePixelValue SmallestPixelValueInSeries LargestPixelValueInSeries
        PixelPaddingValue PixelPaddingRangeLimit PlanarConfiguration ModalityLUTSequence PresentationLUTShape
        RealWorldValueMappingSequence ExtendedOffsetTable ExtendedOffsetTableLengths DigitalSignaturesSequence
        MACParametersSequence DataSetTrailingPadding LengthToEnd""".split(),
    )
)
# Of an enhanced image, a single-frame one keeps the patient, the study and these.
_PATIENT_AND_STUDY_GROUPS = (0x0010, 0x0012, 0x0032, 0x0038)
_KEPT_FROM_MULTI_FRAME = frozenset(
    map(
        Tag,
        """SpecificCharacterSet ImageType StudyDate StudyTime SeriesDate SeriesTime ContentDate ContentTime
        AcquisitionDateTime AccessionNumber IssuerOfAccessionNumberSequence Manufacturer InstitutionName
        ReferringPhysicianName TimezoneOffsetFromUTC StationName StudyDescription SeriesDescription
        ManufacturerModelName AnatomicRegionSequence BodyPartExamined SliceThickness KVP DeviceSerialNumber
        SoftwareVersions ProtocolName ReconstructionDiameter ConvolutionKernel PatientPosition CTDIvol
        ContributingEquipmentSequence StudyInstanceUID StudyID AcquisitionNumber ImagePositionPatient
        ImageOrientationPatient FrameOfReferenceUID Laterality PositionReferenceIndicator PixelSpacing
        BurnedInAnnotation WindowCenter WindowWidth LossyImageCompression LossyImageCompressionRatio
        LossyImageCompressionMethod""".split(),
    )
)
_REQUIRED_EVEN_IF_EMPTY = encoded(
    **dict.fromkeys(
        """PatientName PatientID PatientBirthDate PatientSex StudyDate StudyTime StudyID
    ReferringPhysicianName AccessionNumber Manufacturer PositionReferenceIndicator SliceThickness KVP
    AcquisitionNumber""".split()
    )
)


def slice_templates(scan: Scan) -> Iterator[Dataset]:
    uids = encoded(StudyInstanceUID=generate_uid(), FrameOfReferenceUID=generate_uid())
    blanks = map(partial(_blank, scan.plane_geometry()), range(len(scan.planes())))
    for header in map(_copy_of, scan.frames) if scan.frames else blanks:
        header.update({tag: uid for tag, uid in uids.items() if not (tag in header and header.get_item(tag).value)})
        header.update({tag: _REQUIRED_EVEN_IF_EMPTY[tag] for tag in _REQUIRED_EVEN_IF_EMPTY.keys() - header.keys()})
        yield header


def _copy_of(frame: Frame) -> Dataset:
    """Private attributes are left out: they can tell a vendor's viewer how to read pixels that are now gone."""
    source = frame.header
    tags = [tag for tag in source.keys() if tag.element and not tag.is_private and tag not in _STALE]  # noqa: SIM118
    if frame.index is not None:
        tags = [tag for tag in tags if tag.group in _PATIENT_AND_STUDY_GROUPS or tag in _KEPT_FROM_MULTI_FRAME]
    # Elements stay undecoded where they can, so text keeps its exact bytes.
    elements = map(source.get_item, tags)
    header = Dataset({each.tag: each if each.is_raw else copy(each) for each in elements})
    if frame.index is None:
        implicit, little_endian = source.original_encoding[:2]
        header.set_original_encoding(implicit, little_endian, source.original_character_set)
    elif frame.text("FrameLaterality"):
        header.ImageLaterality = frame.text("FrameLaterality")
    return header


def _blank(geometry: Geometry, index: int) -> Dataset:
    header = new_dataset({})
    header.ImagePositionPatient = _decimals(geometry.to_points([0, 0, index]))
    header.ImageOrientationPatient = _decimals(geometry.direction[:, :2].T.ravel())
    header.PixelSpacing = _decimals(geometry.spacing[1::-1])
    normal = np.cross(*geometry.direction[:, :2].T)
    header.SliceThickness = _decimals(np.abs([normal @ geometry.affine[:3, 2]]))
    header.PatientPosition = header.Laterality = None
    return header


def _decimals(values: NDArray) -> list[str]:
    return [decimal_string(value) for value in values.round(9)]

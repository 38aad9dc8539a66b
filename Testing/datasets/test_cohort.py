import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctdenoise import InputError
from ctdenoise.datasets.cohort import Case, read_cohort, write_cohort
from ctdenoise.datasets.dose import case_dlps, dose_reduction
from ctdenoise.datasets.layout import CaseRecord
from ctdenoise.datasets.splits import folds, held_out, patient_key
from Testing.support.dicom import write_series

HEADER = "case,normal,low,dlp_normal,dlp_low\n"


def read(folder, text):
    (folder / "cohort.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_cohort(folder / "cohort.csv")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "Müller,a/n,a/l,1317.4,13.58",
        "\ufeffCase;NORMAL; Low ;DLP normal (mGy·cm);dlp-low;;\r\n;;;;\r\n\r\nMüller "
        ";a\\n;a\\l;1.317,4;13,58;;\r\n;;;;\r\n",
        'Our cohort\nsep=,\nlow,case,normal,dlp_low,dlp_normal,comment\na/l,Müller,"a/n","13,58","1,317.4",fine',
        "case\tnormal\tlow\tdlp_normal\tdlp_low\nMüller\ta/n\ta/l\t1 317,4 mGy.cm\t1.358E1\n# the end",
    ],
)
def test_a_cohort_as_spreadsheets_save_it(tmp_path, text):
    assert read(tmp_path, text) == [
        Case("Müller", tmp_path / "a/n", tmp_path / "a/l", dlp_normal=1317.4, dlp_low=13.58)
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "a,n,l\n\nA,n,l", "row 4: the case 'A' is listed twice"),
        (HEADER + "a,n,l,317,4,13,58", "row 2: it has more cells"),
        (HEADER + 'a,n,l,"1,317",13', "row 2.*1317 or 1.317"),
        (HEADER + "a,n,l,high,13", "row 2.*neither a number"),
        (HEADER + "a,n,l,-3,13", "above 0"),
        (HEADER + "a,,", "row 2.*names no scan"),
        (HEADER + ",n,l", "row 2.*label"),
        ("case,normal,low,patinet\na,n,l,p", "Call it 'patient'"),
        ("case,normal,low,review\na,n,l,maybe", "accept, reject or empty"),
        ("case,normal\na,n", "no header"),
        (HEADER, "no case"),
        ((HEADER + "Müller,n,l").encode("cp1252"), "UTF-8"),
    ],
)
def test_an_unclear_cohort_is_refused_with_the_row_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


LABELS = st.text('=+-@#"é患 ,;aZ0', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(LABELS, min_size=1, max_size=4, unique_by=str.casefold), st.floats(1, 5000))
def test_a_saved_cohort_reads_the_same(tmp_path_factory, labels, dlp):
    folder = tmp_path_factory.mktemp("cohort")
    cases = [
        Case(label, folder / "-n", None, label, dlp_low=dlp, review="accept", other={"site": label}) for label in labels
    ]
    write_cohort(cases, folder / "cohort.csv")
    again = read_cohort(folder / "cohort.csv")
    assert (again, [case.other for case in again]) == (cases, [case.other for case in cases])


def test_dose_reduction_is_the_papers():
    assert round(dose_reduction(Case("a", dlp_normal=317.4, dlp_low=13.58)), 1) == 95.7
    with pytest.raises(InputError, match="swapped"):
        dose_reduction(Case("a", dlp_normal=13.58, dlp_low=317.4))


def test_dlps_come_from_real_dose_reports(data, chest, tmp_path):
    ge, siemens = (shutil.copy(path, tmp_path) for path in sorted((data / "dicom/dose-reports").iterdir()))
    (case,) = read(tmp_path, f"{HEADER}a,n.nii,l.nii,{ge},{ge}")
    assert case_dlps(case) == (259.85, 155.97)
    (case,) = read(tmp_path, f"{HEADER}a,n.nii,l.nii,{ge},{siemens}")
    with pytest.raises(InputError, match=r"155\.97, 259\.85"):
        case_dlps(case)
    write_series(
        tmp_path / "n",
        chest.voxels,
        IrradiationEventUID="1.3.6.1.4.1.5962.99.1.2026073515.1319176460.1479494856107.7.0",
    )
    assert case_dlps(replace(case, normal=tmp_path / "n")) == (155.97, 7.46)


@given(st.lists(st.tuples(st.sampled_from("abcdeABC"), st.sampled_from("xyz")), min_size=1), st.integers(0, 9))
def test_splits_go_by_patient_and_leave_every_source_someone(people, seed):
    records = [CaseRecord(str(n), patient, source, "real", 1, [], 1, 1) for n, (patient, source) in enumerate(people)]
    unseen, everyone = held_out(records, seed=seed), {patient_key(patient) for patient, _ in people}
    assert {source for patient, source in people if patient_key(patient) not in unseen} == {
        source for _, source in people
    }
    assert sorted(each for fold in folds((each.patient for each in records), 3, seed=seed) for each in fold) == sorted(
        everyone
    )

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

import ctdenoise
from CTDenoiseSlicer import jobs
from CTDenoiseSlicer.jobs import Job, JobFailed
from Testing.extension.host import user


@pytest.fixture
def long_command(tmp_path, chest):
    scan = ctdenoise.write(replace(chest, voxels=np.tile(chest.voxels, (600, 1, 1))), tmp_path / "long.nrrd")
    return ["denoise", str(scan), "-o", str(tmp_path / "out.nrrd")]


def start_and_quit(command, folder, *, detached):
    """From another process, which then dies without cleaning up. Returns the job's process."""
    code = (
        "import os, sys, time, pathlib; sys.path.insert(0, sys.argv[1]); from CTDenoiseSlicer.jobs import Job\n"
        f"job = Job.start({command!r}, pathlib.Path(sys.argv[2]), detached={detached})\n"
        "while not job.progress(): time.sleep(0.05)\n"
        "print((job.folder / 'pid').read_text(), flush=True); os._exit(0)"
    )
    return int(subprocess.check_output([sys.executable, "-c", code, Path(jobs.__file__).parents[1], folder]))


def has_ended(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_an_attached_job_ends_with_slicer_and_removes_its_folder(long_command, tmp_path):
    pid = start_and_quit(long_command, tmp_path / "job", detached=False)
    user.wait_until(lambda: has_ended(pid), seconds=10)
    assert [path.name for path in tmp_path.iterdir()] == ["long.nrrd"]


def test_a_detached_job_outlives_slicer_and_can_be_stopped(long_command, tmp_path):
    pid = start_and_quit(long_command, tmp_path / "job", detached=True)
    job = Job(tmp_path / "job")
    user.wait_until(lambda: job.progress()[1] > 20)
    assert job.is_running()
    job.stop()
    user.wait_until(lambda: has_ended(pid) and not job.is_running(), seconds=10)
    with pytest.raises(JobFailed, match="stopped"):
        job.result()

"""A step whose job goes on when Slicer closes, and is found again."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import slicer

from CTDenoiseSlicer import installer
from CTDenoiseSlicer.jobs import Job, JobFailed
from CTDenoiseSlicer.tasks import Cancelled, Steps, follow
from CTDenoiseTrainingSlicer.steps.base import Step

_REPORTED = "reported"
_VGG_QUESTION = (
    "The perceptual loss needs ImageNet's VGG weights. Unless they were fetched before, they come from "
    "huggingface.co: about 550 MB. Continue?"
)


class DetachedStep(Step):
    kind = ""
    """The project's folder for its outputs."""

    def began(self, output: Path) -> None:
        """The job was started or found again."""

    def watch(self, output: Path) -> None:
        """Called often while the job runs."""

    def conclude(self, output: Path, result: dict[str, Any]) -> str:
        raise NotImplementedError

    def packages_for(self, *, vgg: str | None) -> list[str]:
        """`vgg` is None where no perceptual loss is trained."""
        packages = ["matplotlib", "tensorboard", "pytorch-msssim"]
        if vgg is None or Path(vgg).is_file():
            return packages
        if not slicer.util.confirmOkCancelDisplay(_VGG_QUESTION, "CTDenoise"):
            raise Cancelled
        return [*packages, "huggingface_hub"]

    def start(self, arguments: Sequence[object], output: Path, packages: Sequence[str]) -> Steps[str]:
        yield from installer.ensure_engine(*packages)
        job = Job(self.project.job_folder(output))
        if not job.has_heartbeat():  # Two processes must never share a checkpoint.
            job = Job.start(arguments, job.folder, detached=True)
        (job.folder / _REPORTED).unlink(missing_ok=True)
        return (yield from self._follow(job, output))

    def refresh(self) -> None:
        super().refresh()
        if self.panel.project and not self.tasks.busy:
            for output in self.project.started(self.kind):
                if not ((folder := self.project.job_folder(output)) / _REPORTED).exists():
                    self.tasks.run(self._follow(Job(folder), output))

    def stop(self) -> None:
        """The job does not belong to the scene."""

    def forget(self) -> None:
        self.tasks.close()

    def _try_to_watch(self, output: Path) -> None:
        with suppress(OSError):  # On Windows, a file cannot be read while the job replaces it.
            self.watch(output)

    def _follow(self, job: Job, output: Path) -> Steps[str]:
        try:
            self.panel.refresh()
            self.began(output)
            result = yield from follow(job, lambda _: self._try_to_watch(output))
        except Exception as error:
            (job.folder / _REPORTED).touch()
            if isinstance(error, Cancelled):
                return "Stopped. It can be resumed."
            raise JobFailed(f"{output.name}: {error}", getattr(error, "log", "")) from error
        (job.folder / _REPORTED).touch()
        self.watch(output)
        return self.conclude(output, result)

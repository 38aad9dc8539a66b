"""A progress bar with the time left and Cancel, which runs a task's steps between the window's events."""

import logging
import time
import traceback
from collections.abc import Callable
from typing import Any

import slicer

from ctdenoise.errors import InputError
from ctdenoise.progress import duration
from CTDenoiseSlicer.jobs import JobFailed
from CTDenoiseSlicer.panels.base import load_ui, on_click, single_shot
from CTDenoiseSlicer.sample_data import RESOURCES
from CTDenoiseSlicer.tasks import POLL_SECONDS, Cancelled, Status, Steps


class TaskBar:
    def __init__(self, layout: Any, on_state_change: Callable[[], object]) -> None:
        self.widget, self.ui = load_ui(RESOURCES / "UI" / "CTDenoiseTaskBar.ui")
        layout.addWidget(self.widget)
        self._on_state_change = on_state_change
        self._steps: Steps[str] | None = None
        self._cancel_wanted = self._cancel_sent = False
        self._stage_start = ("", 0.0, 0)
        self._timer = single_shot(self._advance)
        on_click(self.ui.cancelButton, self.cancel)
        self.say("")

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def run(self, steps: Steps[str]) -> None:
        """What the steps return is shown as the outcome."""
        if self.busy:
            return
        self._steps, self._cancel_wanted, self._cancel_sent = steps, False, False
        self._show_status(Status("Starting"))
        self._on_state_change()
        self._timer.start(0)

    def cancel(self) -> None:
        self._cancel_wanted = True

    def close(self) -> None:
        self._timer.stop()
        if self._steps:
            self._steps.close()
        self._steps = None
        self.say("")

    def _advance(self) -> None:
        assert self._steps
        try:
            if self._cancel_wanted and not self._cancel_sent:
                self._cancel_sent = True
                status = self._steps.throw(Cancelled())
            else:
                status = next(self._steps)
        except StopIteration as end:
            self._end(end.value)
        except Cancelled:
            self._end("Cancelled.")
        except Exception as error:
            self._end(str(error))
            report_error(error)
        else:
            self._show_status(status)
            self._timer.start(round(1000 * POLL_SECONDS) * status.waiting)

    def _end(self, message: str) -> None:
        self._steps = None
        self.say(message)
        self._on_state_change()

    def _show_status(self, status: Status) -> None:
        if status.stage != self._stage_start[0] or status.done < self._stage_start[2]:
            self._stage_start = status.stage, time.monotonic(), status.done
        _, since, done_before = self._stage_start
        text, elapsed = status.stage, time.monotonic() - since
        if status.done > done_before and elapsed > 0.5:
            text += f": {duration(elapsed * (status.total - status.done) / (status.done - done_before))} left"
        self.say(text)
        self.ui.progressBar.maximum = status.total
        self.ui.progressBar.value = status.done

    def say(self, text: str) -> None:
        self.ui.statusLabel.text = text
        self.ui.statusLabel.visible = bool(text)
        self.ui.progressBar.visible = self.ui.cancelButton.visible = self.busy


def report_error(error: Exception) -> None:
    details = error.log if isinstance(error, JobFailed) else "".join(traceback.format_exception(error))
    if not isinstance(error, InputError):
        logging.error(details)
    # A plain first line keeps Qt from taking a file or volume name for rich text.
    slicer.util.errorDisplay(f"CTDenoise could not finish.\n\n{error}", detailedText=details)

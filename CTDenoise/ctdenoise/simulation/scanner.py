"""A parallel-beam scanner on ASTRA: path lengths through a slice, and the image of noise in its sinogram."""

import weakref
from math import ceil, hypot

import astra
import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.interpolate import make_interp_spline

from ctdenoise.padding import AIR_HU, find_padding
from ctdenoise.simulation.kernel import Kernel

WATER_PER_MM = 0.0193
"""At 70 keV, about the mean energy of a 120 kVp beam."""
VIEWS = 360
RAY_PITCH = 0.75
"""In pixels: fine enough to carry noise into the corners of the image's spectrum."""

# Attenuation only sets how noisy each ray is, which varies slowly, so it is projected coarsely.
_COARSE_VIEWS = 120
_COARSE_PIXELS = 2
_UNIT_GAIN_FREQUENCY = 0.05


class Scanner:
    def __init__(self, shape: tuple[int, ...], pixel_mm: float) -> None:
        self.shape, self.pixel_mm = shape, pixel_mm
        self._cuda = bool(astra.use_cuda())
        self._angles, self._rays, self._projector = self._beam(shape, VIEWS, RAY_PITCH)
        self._coarse_shape = tuple(ceil(side / _COARSE_PIXELS) for side in shape)
        self.coarse_angles, rays, self._coarse_projector = self._beam(self._coarse_shape, _COARSE_VIEWS, 1)
        self.coarse_rays = rays * _COARSE_PIXELS
        """Each coarse ray's distance from the centre, in pixels."""

    def _beam(self, shape: tuple[int, ...], views: int, pitch: float) -> tuple[NDArray, NDArray, int]:
        angles = np.linspace(0, np.pi, views, endpoint=False)
        count = ceil(hypot(*shape) / pitch) + 2
        beam = astra.create_proj_geom("parallel", pitch, count, angles)
        projector = astra.create_projector("cuda" if self._cuda else "linear", beam, astra.create_vol_geom(*shape))
        weakref.finalize(self, astra.projector.delete, projector)
        return angles, (np.arange(count) - (count - 1) / 2) * pitch, projector

    def line_integrals(self, image: NDArray) -> NDArray[np.float32]:
        """The attenuation along each coarse ray."""
        density = np.where(find_padding(image), 0, np.maximum(1 - image.astype(np.float32) / AIR_HU, 0))
        density = np.pad(density, [(0, -side % _COARSE_PIXELS) for side in self.shape])
        rows, columns = self._coarse_shape
        coarse = density.reshape(rows, _COARSE_PIXELS, columns, _COARSE_PIXELS).mean(axis=(1, 3))
        handle, sinogram = astra.create_sino(coarse, self._coarse_projector)
        astra.data2d.delete(handle)
        return np.asarray(sinogram * (WATER_PER_MM * self.pixel_mm * _COARSE_PIXELS), np.float32)

    def through(self, sinogram: NDArray, row: float, column: float) -> NDArray:
        """From a coarse sinogram, each view's ray that passes through a pixel."""
        right, up = column - (self.shape[1] - 1) / 2, (self.shape[0] - 1) / 2 - row
        offsets = right * np.cos(self.coarse_angles) + up * np.sin(self.coarse_angles)
        rays = np.rint((offsets - self.coarse_rays[0]) / _COARSE_PIXELS).astype(int)
        return sinogram[np.arange(len(rays)), rays]

    def refine(self, sinogram: NDArray) -> NDArray[np.float64]:
        """Interpolate a coarse sinogram to every ray of every view."""
        # Half a turn on, the first view comes back mirrored.
        closed = np.vstack([sinogram, sinogram[0, ::-1]])
        views = make_interp_spline(np.append(self.coarse_angles, np.pi), closed, k=1)(self._angles)
        return np.array([np.interp(self._rays, self.coarse_rays, view) for view in views])

    def reconstruct(self, sinogram: NDArray, kernel: Kernel) -> NDArray[np.float32]:
        """Filtered back-projection of a full sinogram, as a change in HU."""
        length = fft.next_fast_len(len(self._rays) + 64, real=True)
        spectrum = fft.rfft(sinogram.astype(np.float32), length) * self._filter(length, kernel)
        handle, image = astra.create_backprojection(fft.irfft(spectrum, length)[:, : len(self._rays)], self._projector)
        astra.data2d.delete(handle)
        return np.asarray(image * (np.pi / VIEWS * RAY_PITCH * 1000 / (WATER_PER_MM * self.pixel_mm)), np.float32)

    @property
    def sinogram_shape(self) -> tuple[int, int]:
        return VIEWS, len(self._rays)

    def _filter(self, length: int, kernel: Kernel) -> NDArray[np.float32]:
        frequency = fft.rfftfreq(length, RAY_PITCH)
        # Back-projection divides the power by the frequency; the gain makes this a plain ramp at low frequencies.
        gain = _UNIT_GAIN_FREQUENCY / kernel.noise_power(np.array(_UNIT_GAIN_FREQUENCY))
        response = np.sqrt(gain * frequency * kernel.noise_power(frequency))
        # Beyond what the pixels resolve in a view's direction, noise would fold back and count twice.
        along_axis = np.maximum(abs(np.cos(self._angles)), abs(np.sin(self._angles)))[:, None]
        response = response * (frequency * along_axis <= 0.5)
        # ASTRA interpolates linearly, which would damp the very frequencies where sharp kernels peak.
        step = RAY_PITCH if self._cuda else along_axis
        return np.asarray(response / np.sinc(np.minimum(frequency, 0.5) * step) ** 2, np.float32)

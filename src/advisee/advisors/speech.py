"""The seven acoustic features of Tutul et al. (2021). The voice measures come from Praat."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from advisee.advisors.audio import RATE, read_audio
from advisee.runtime.errors import InputError, import_extra

FEATURES = ("pause", "loudness", "f0", "zcr", "jitter", "shimmer", "voicing")
HOP = RATE // 100
_SILENCE = 2e-4
_PAUSE_DEPTH, _PAUSE_FRAMES = 10 ** (-25 / 10), 15
_PERIODS = (0.0001, 0.02, 1.3)
_AMPLITUDE_FACTOR = 1.6
_PRAAT_SILENCE = 0.03
_PIECE_FRAMES = 3000


@dataclass(frozen=True)
class PitchRange:
    floor: float = 75
    ceiling: float = 600

    def __post_init__(self) -> None:
        if not 30 <= self.floor < self.ceiling <= 2000:
            raise InputError("The pitch floor and ceiling must lie in order between 30 and 2,000 Hz.")


def measure_file(path: Path, pitch: PitchRange) -> dict:
    """The features that the recording has, and a `note` on any that it lacks."""
    try:
        samples = read_audio(path)
    except InputError as error:
        return {"note": f"unreadable: {error}"}
    return measure_speech(samples, pitch)


def measure_speech(samples: np.ndarray, pitch: PitchRange) -> dict:
    if len(samples) < 3 * HOP:
        return {"note": "too short to measure"}
    samples -= samples.mean(dtype=np.float64)
    hops = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    peaks = np.maximum(hops.max(axis=1), -hops.min(axis=1))
    if peaks.max() < _SILENCE:
        return {"note": "silence"}
    energy, negative = np.einsum("ij,ij->i", hops, hops).astype(float), np.signbit(samples)
    found = {
        "loudness": np.log(energy.mean() / HOP),
        "zcr": np.count_nonzero(negative[1:] != negative[:-1]) / (len(samples) - 1),
    }
    if len(samples) <= 3 * RATE / pitch.floor + HOP:
        return found | {"note": "too short for pauses or pitch"}
    found |= _voice(samples, peaks, pitch)
    if "f0" not in found:
        return found | {"note": "no voiced speech"}
    notes = ["too few periods for jitter or shimmer"] * (not {"jitter", "shimmer"} <= set(found))
    if len(energy) > _PAUSE_FRAMES + 4:
        found["pause"] = mean_pause(np.convolve(energy, [0.75, 1, 0.75], "valid"))
    else:
        notes.append("too short for a pause")
    return found | {"note": "; ".join(notes) or None}


def mean_pause(energy: np.ndarray) -> float:
    """The mean gap of 150 ms or more between sounds, 25 dB under the 99th-percentile frame. Frames are 10 ms apart."""
    gaps = np.diff(np.flatnonzero(energy > _PAUSE_DEPTH * np.quantile(energy, 0.99))) - 1
    pauses = gaps[gaps >= _PAUSE_FRAMES]
    return float(pauses.mean() / 100) if len(pauses) else 0.0


def _pieces(peaks: np.ndarray) -> Iterator[tuple[int, int | None]]:
    """Stretches of at most 30 seconds, cut at quiet moments. Praat's time grows faster than the length of a sound."""
    start = 0
    while len(peaks) - start > _PIECE_FRAMES:
        search = start + _PIECE_FRAMES // 2
        end = (
            search + 5 + int(sliding_window_view(peaks[search : search + _PIECE_FRAMES // 3], 10).sum(axis=1).argmin())
        )
        yield start, end
        start = end
    yield start, None


def _voice(samples: np.ndarray, peaks: np.ndarray, pitch: PitchRange) -> dict:
    parselmouth = import_extra("parselmouth", "speech")
    call, loudest = parselmouth.praat.call, float(peaks.max())
    # Praat would search quiet frames for pitch at length, and then call them unvoiced for being quiet. It passes
    # over frames of zeros at once, and the outcome is the same.
    reach = int(np.ceil(200 / pitch.floor))
    audible = np.convolve(peaks > 0.8 * _PRAAT_SILENCE * loudest, np.ones(2 * reach + 1))[reach:-reach] > 0
    tracks, shakes = [], {"jitter": [], "shimmer": []}  # type: ignore[var-annotated]
    for start, end in _pieces(peaks):
        piece, top = samples[start * HOP : end and end * HOP].astype(float), float(peaks[start:end].max())
        if not audible[start:end].any():
            tracks.append(np.zeros(len(piece) // HOP))
            continue
        gated = piece * np.resize(audible[start:end].repeat(HOP), len(piece))
        track = parselmouth.Sound(gated, RATE).to_pitch_ac(
            0.01,
            pitch.floor,
            pitch_ceiling=pitch.ceiling,
            silence_threshold=_PRAAT_SILENCE * loudest / max(top, _SILENCE),
        )
        tracks.append(track.selected_array["frequency"])
        sound = parselmouth.Sound(piece, RATE)
        pulses = call([sound, track], "To PointProcess (cc)")
        periods = call(pulses, "Get number of periods", 0, 0, *_PERIODS)
        if periods > 1:
            shakes["jitter"].append((call(pulses, "Get jitter (local)", 0, 0, *_PERIODS), periods))
            shakes["shimmer"].append(
                (call([sound, pulses], "Get shimmer (local)", 0, 0, *_PERIODS, _AMPLITUDE_FACTOR), periods)
            )
    f0 = np.concatenate(tracks)
    found = {"voicing": (f0 > 0).mean()} | ({"f0": f0[f0 > 0].mean()} if f0.any() else {})
    for name, parts in shakes.items():
        if known := [part for part in parts if np.isfinite(part[0])]:
            values, weights = zip(*known, strict=True)
            found[name] = np.average(values, weights=weights)
    return found

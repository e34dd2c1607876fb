"""Any common recording as mono samples at 16 kHz."""

import itertools
from pathlib import Path

import numpy as np

from advisee.runtime.errors import InputError, import_extra

RATE = 16_000
MAX_HOURS = 3
AUDIO_SUFFIXES = (
    ".wav",
    ".flac",
    ".mp3",
    ".ogg",
    ".oga",
    ".opus",
    ".m4a",
    ".mp4",
    ".aac",
    ".webm",
    ".aif",
    ".aiff",
    ".caf",
)
# Playlists are left out: they could make the decoder open other files or addresses.
_CONTAINERS = "wav,w64,flac,mp3,ogg,mov,mp4,m4a,aac,matroska,webm,aiff,caf"


def read_audio(path: Path) -> np.ndarray:
    av = import_extra("av", "speech")
    if not path.is_file():
        raise InputError("there is no such file")
    pieces, length = [], 0
    try:
        with path.open("rb") as file, av.open(file, "r", options={"format_whitelist": _CONTAINERS}) as container:
            if not container.streams.audio:
                raise InputError("it has no sound")
            stream = container.streams.audio[0]
            stream.thread_count = 1
            resampler = av.AudioResampler("fltp", rate=RATE, frame_size=10 * RATE, threads=1)
            for frame in itertools.chain(container.decode(stream), [None]):
                for block in resampler.resample(frame):
                    # FFmpeg's own downmix would make stereo 3 dB louder than the same sound in mono.
                    pieces.append(block.to_ndarray().mean(axis=0))
                    length += block.samples
                if length > MAX_HOURS * 3600 * RATE:
                    raise InputError(f"it is over the limit of {MAX_HOURS} hours")
    except InputError:
        raise
    except (av.FFmpegError, OSError, ValueError) as error:
        raise InputError("it is not a recording that can be read") from error
    samples = np.concatenate(pieces) if pieces else np.empty(0, np.float32)
    if not np.isfinite(samples).all():
        raise InputError("its samples are damaged")
    return samples

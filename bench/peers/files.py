"""Peers for reading, writing and filtering: pandas, NumPy, SciPy and MNE."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import mne
import numpy as np
import pandas as pd
from harness import Array, Results, timed
from scipy import signal
from scipy.io import wavfile


def as_frame(x: Array) -> pd.DataFrame:
    """Give the columns names."""
    return pd.DataFrame(x).add_prefix("channel")


def write_edf(path: str, x: Array, rate: int = 160) -> None:
    """Write x, which lies in [-1, 1], as plain EDF with records of one second."""
    rows, channels = x.shape
    header = f"{0:<8}{'':160}01.01.2000.00.00{256 * (channels + 1):<52}{rows // rate:<8}{1:<8}{channels:<4}"
    header += "".join(f"{'E' + str(j):16}" for j in range(channels))
    fields = [("", 80), ("V", 8), (-1, 8), (1, 8), (-32767, 8), (32767, 8), ("", 80), (rate, 8), ("", 32)]
    header += "".join(f"{value:<{width}}" * channels for value, width in fields)
    records = (x * 32767).astype("<i2").reshape(-1, rate, channels).transpose(0, 2, 1)
    Path(path).write_bytes(header.encode() + records.tobytes())


def save(x: Array, path: str) -> Callable[[], Array]:
    """Write x in the form that the file's name asks for, and return a function that reads it."""
    match Path(path).name.removeprefix("data."):
        case "csv":
            np.savetxt(path, x, "%.17g", ",", header=",".join(as_frame(x)), comments="")
        case "short.csv":
            np.savetxt(path, x, "%.4f", ",", header=",".join(as_frame(x)), comments="")
        case "german.csv":
            as_frame(x.round(5)).assign(site="north").to_csv(path, sep=";", decimal=",", index=False)
            return lambda: np.asarray(pd.read_csv(path, sep=";", decimal=",").iloc[:, :-1])
        case "xlsx":
            as_frame(x).to_excel(path, index=False)
            return lambda: np.asarray(pd.read_excel(path))
        case "npy" | "fortran.npy" as kind:
            np.save(path, x if kind == "npy" else np.asfortranarray(x, np.float32))
            return lambda: np.ascontiguousarray(np.load(path), np.float64)
        case "wav":
            wavfile.write(path, 44100, (x * 32767).astype(np.int16))
            return lambda: np.asarray(wavfile.read(path)[1] * 2.0**-15)
        case "edf":
            write_edf(path, x)
            return lambda: np.asarray(mne.io.read_raw_edf(path, verbose="error").get_data().T)
    return lambda: np.asarray(pd.read_csv(path))


def read(x: Array, path: str) -> Results:
    """Write the file that both sides read, and time reading it."""
    return {"x": timed(save(x, path))}


def write(x: Array, path: str) -> Results:
    """Read the file that Go wrote, then time writing it again, to the disk as Go does."""
    encode: Callable[[BinaryIO], None]
    match Path(path).suffix:
        case ".csv":
            found, encode = (
                pd.read_csv(path, float_precision="round_trip"),
                lambda f: as_frame(x).to_csv(f, index=False),
            )
        case ".npy":
            found, encode = np.load(path), lambda f: np.save(f, x)
        case _:
            found, encode = wavfile.read(path)[1], lambda f: wavfile.write(f, 1000, x)

    def write_through() -> None:
        with Path(path).open("wb") as file:
            encode(file)
            file.flush()
            os.fsync(file.fileno())

    timed(write_through)
    return {"x": found}


def band_pass(x: Array, low: float, high: float, rate: float) -> Results:
    """Filter forwards and backwards, with each channel contiguous as SciPy prefers."""
    channels = np.ascontiguousarray(x.T)
    sections = signal.butter(4, [low, high], "bandpass", fs=rate, output="sos")
    return {"x": timed(lambda: signal.sosfiltfilt(sections, channels)).T}

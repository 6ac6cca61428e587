"""Tuning that affects a whole process, so only a process of our own may ask for it."""

import ctypes
import gc
import os
import platform
import sys


def tune_process() -> None:
    """For the command line, deployments and workers. Call it before torch is imported."""
    # By default torch's idle threads spin for milliseconds, and on a busy machine that makes
    # decoding several times slower. OpenMP reads this once, when torch is first imported.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # Otherwise transformers fetches a converted copy of .bin weights in the background.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "true")
    if not (sys.stderr and sys.stderr.isatty()):
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # Importing torch and Prefect makes many objects and frees few, so collect garbage less often.
    gc.set_threshold(20_000)
    # Have glibc reuse large freed blocks, since fresh pages cost a tenth of decoding's time.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 512 << 20)

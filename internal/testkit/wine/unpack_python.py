"""Unpack conda-forge's CPython for Windows into the folder that the argument names."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def unpack(folder: str) -> None:
    windows, cache = rattler.Subdir("win-64"), Path("cache")
    gateway = rattler.Gateway(cache_dir=cache)
    packages = await rattler.solve(
        ["conda-forge"], ["python 3.12.*"], platforms=[windows, "noarch"], gateway=gateway
    )
    await rattler.install(packages, folder, cache_dir=cache, platform=windows, show_progress=False)


asyncio.run(unpack(sys.argv[1]))
# rattler's Rust threads can crash an interpreter that is shutting down, so leave without that.
os._exit(0)

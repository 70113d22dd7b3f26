"""Builds the project in the working folder with its own backend, as PEP 517 describes.

Usage: frontend.py SCRATCH. That folder holds request.json, and gets the wheel and answer.json.
This file runs first on the user's Python, and then again for each hook, in a new environment.
"""

from __future__ import annotations

import functools
import importlib
import json
import os
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

SCRATCH = Path(sys.argv[1])
REQUEST = json.loads((SCRATCH / "request.json").read_bytes())
ANSWER = SCRATCH / "answer.json"


def main() -> None:
    # Installing pip into each environment takes seconds, and Debian's Python cannot always do it.
    borrow_pip = has_pip_for_other_environments()
    builder = venv.EnvBuilder(with_pip=not borrow_pip, symlinks=os.name != "nt")
    builder.create(SCRATCH / "env")
    python = builder.ensure_directories(SCRATCH / "env").env_exe
    pip = [sys.executable if borrow_pip else python, "-I", "-m", "pip", "--disable-pip-version-check"]
    if borrow_pip:
        pip += ["--python", python]
    # Only the project's own backend is told the version, not those that pip may run for its requirements.
    path = os.path.dirname(python) + os.pathsep + os.environ.get("PATH", "")
    for_hooks = {**os.environ, **REQUEST["env"], "PATH": path, "VIRTUAL_ENV": str(SCRATCH / "env")}

    def install(requirements: list[str]) -> None:
        options = ["--quiet", "--no-input", "--no-user", "--no-compile", "--upgrade"]
        if requirements:
            run([*pip, "install", *options, "--", *requirements], dict(os.environ))

    install(REQUEST["requires"] or [])
    run([python, __file__, str(SCRATCH), "requires"], for_hooks)
    install(json.loads(ANSWER.read_bytes()))
    run([python, __file__, str(SCRATCH), "build"], for_hooks)


def has_pip_for_other_environments() -> bool:
    return any(int(pip.version.split(".")[0]) >= 23 for pip in metadata.distributions(name="pip"))


def run(args: list[str], env: dict[str, str]) -> None:
    # One stream keeps the order, so that the cause of a failure comes last.
    status = subprocess.run(args, env=env, stderr=subprocess.STDOUT, check=False).returncode
    if status:
        sys.exit(1)


def call_hook(hook: str) -> None:
    sys.path[:1] = [os.path.abspath(folder) for folder in REQUEST["backend-path"] or []]
    module_name, _, attributes = REQUEST["build-backend"].partition(":")
    module = importlib.import_module(module_name)
    backend = functools.reduce(getattr, filter(None, attributes.split(".")), module)
    answer: object
    if hook == "requires":
        answer = getattr(backend, "get_requires_for_build_wheel", lambda _: [])({})
    else:
        answer = {**describe(str(module.__file__)), "wheel": backend.build_wheel(str(SCRATCH), {})}
    ANSWER.write_text(json.dumps(answer))


def describe(module_file: str) -> dict[str, object]:
    """Name the package that provides the backend, and all that is installed with it."""
    facts: dict[str, object] = {"python": "{}.{}.{}".format(*sys.version_info)}
    installed = set()
    for package in metadata.distributions():
        folder = Path(str(package.locate_file("")))
        if Path(sys.prefix) not in folder.parents or folder.name != "site-packages":
            continue  # it is the project itself, or setuptools' copy of another
        installed.add(f"{package.metadata['Name']}=={package.version}")
        if any(folder / file == Path(module_file) for file in package.files or ()):
            facts.update(name=package.metadata["Name"], version=package.version)
    return {**facts, "installed": sorted(installed)}


if __name__ == "__main__":
    if len(sys.argv) > 2:
        call_hook(sys.argv[2])
    else:
        main()

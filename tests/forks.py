"""`aliquot` in a process of its own that has the libraries loaded, which spares each command seconds."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path


def can_fork(extra):
    """Python reads some variables only as it starts."""
    return sys.platform == "linux" and not any(name.startswith(("PYTHON", "LC_", "LANG")) for name in extra)


def forked(arguments, cwd, environment):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.preloaded", "pytest", __name__])
    with tempfile.TemporaryDirectory() as scratch:
        outputs = Path(scratch, "stdout"), Path(scratch, "stderr")
        process = context.Process(target=_main, args=(arguments, cwd or Path.cwd(), environment, outputs))
        process.start()
        process.join()
        texts = (output.read_text(encoding="utf-8") for output in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def _main(arguments, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, output in enumerate(outputs, start=1):
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.argv = ["aliquot", *arguments]
    runpy.run_module("aliquot", run_name="__main__")

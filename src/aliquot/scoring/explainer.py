"""SHAP for `/explain`, from a process that runs the code which the scoring version carries.

A process, so that explaining never holds up `/predict`, and so that a model from another release of Aliquot
is unpickled by its own classes.
"""

import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
from starlette.exceptions import HTTPException

from aliquot.runtime.carried import environment_for
from aliquot.scoring.held import HeldScorer
from aliquot.tracking.model_folder import CODE
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.http.sources import Attribution
from aliquot_scorer.scorer import Scorer

LONGEST_SECONDS = 300


class _Reply(msgspec.Struct):
    attributions: list[Attribution] = []
    failure: str = ""


class TrackedExplainer:
    """Starts its process at the first request, and another when the version has changed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._scorer: Scorer | None = None
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def explain(self, scorer: Scorer, matrix: FloatArray) -> list[Attribution]:
        return self._ask(scorer, matrix.tolist())

    def explain_units(self, scorer: Scorer, matrices: list[FloatArray]) -> list[Attribution]:
        return self._ask(scorer, {"units": [matrix.tolist() for matrix in matrices]})

    def _ask(self, scorer: Scorer, question: object) -> list[Attribution]:
        assert isinstance(scorer, HeldScorer)
        process = self._process_for(scorer)
        assert process.stdin and process.stdout
        deadline = threading.Timer(LONGEST_SECONDS, process.kill)
        deadline.start()
        try:
            process.stdin.write(msgspec.json.encode(question) + b"\n")
            process.stdin.flush()
            reply = msgspec.json.decode(process.stdout.readline(), type=_Reply)
        except (OSError, ValueError, msgspec.DecodeError):
            reply = _Reply(failure=f"its process ended, or took over {LONGEST_SECONDS} seconds")
        finally:
            deadline.cancel()
        if reply.failure:
            self.close()
            raise HTTPException(
                503, f"Version {scorer.version} could not explain these samples: {reply.failure}."
            )
        return reply.attributions

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
        if self._scratch:
            self._scratch.cleanup()

    def _process_for(self, scorer: HeldScorer) -> subprocess.Popen[bytes]:
        if self._process is None or scorer is not self._scorer or self._process.poll() is not None:
            self.close()
            self._scorer = scorer
            self._scratch = tempfile.TemporaryDirectory(prefix="aliquot-model-", ignore_cleanup_errors=True)
            scorer.unpack(folder := Path(self._scratch.name))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", _module_in(folder / CODE), folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # a library's warning or error may quote a sample
                env=environment_for(folder / CODE) | {"OMP_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the server, which first finishes its requests
            )
        return self._process


def _module_in(code: Path) -> str:
    """A version carries the code of its release, and 0.1.0 had the module in another place."""
    is_of_first_release = (code / "aliquot/serving/explaining.py").is_file()
    return "aliquot.serving.explaining" if is_of_first_release else "aliquot.scoring.shap_process"

"""On PYTHONPATH, has `tests.forks.server` run a slow-starting program, and stands in for it meanwhile."""

import os
import sys

PROGRAMS = {"aliquot", "aliquot.scoring.shap_process", "aliquot.serving.explaining"}
PROGRAMS |= {"recalibrating_script.py", "dvc", "mlflow", "uvicorn"}


def hand_over(address, program, is_module, arguments):
    import json
    import signal
    import socket

    folder = os.getcwd()  # noqa: PTH109
    first = [folder] * (is_module and not sys.flags.safe_path)
    request = [program, is_module, arguments, folder, [*first, *sys.path], dict(os.environ)]
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b" "], [0, 1, 2])
        server.sendall(json.dumps(request).encode() + b"\n")
        for passed_on in signal.SIGINT, signal.SIGTERM:
            signal.signal(passed_on, lambda number, _: server.send(bytes([number])))
        status = int(server.makefile().readline())
    os._exit(status if status >= 0 else 128 - status)


def main():
    words = sys.orig_argv[1:]
    while words[:1] in (["-P"], ["-B"]):
        del words[0]
    is_module = words[:1] == ["-m"]
    program, *arguments = words[is_module:] or [""]
    # A stage of `aliquot run` has a hand-over of its own.
    is_slow = program.rpartition("/")[2] in PROGRAMS and "ALIQUOT_WARM_START" not in os.environ
    if is_slow and (address := os.environ.get("TESTS_FORK_SERVER")):
        hand_over(address, program, is_module, arguments)


main()

"""A stage's side of `warm_start`. Every stage begins here, so it imports next to nothing."""

import json
import os
import signal
import socket
import sys

ADDRESS = "ALIQUOT_WARM_START"


def hand_over(stage: str) -> int | None:
    """The stage's exit status, or None if there is no process to hand it to."""
    if not (address := os.environ.pop(ADDRESS, None)):
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(address):
            return None
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the stage gets its own, and may need time to tidy up
        request = [stage, os.getcwd(), dict(os.environ)]  # noqa: PTH109
        connection.sendall(json.dumps(request).encode() + b"\n")
        if status := connection.makefile().readline():
            return int(status)
    print(f"The stage {stage} ended abruptly, perhaps for want of memory.", file=sys.stderr)
    return 1

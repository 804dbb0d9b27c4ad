"""Imports the libraries once, and runs each program that it is handed in a fork of itself."""

import json
import multiprocessing
import os
import runpy
import select
import signal
import socket
import socketserver
import sys
import threading
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    def service_actions(self):
        super().service_actions()
        if select.select([sys.stdin], [], [], 0)[0]:  # closed, however the tests ended
            os._exit(0)


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        streams = socket.recv_fds(self.request, 1, 3)[1]
        request = json.loads(self.rfile.readline())
        process = multiprocessing.get_context("fork").Process(target=run, args=(streams, *request))
        process.start()
        for stream in streams:
            os.close(stream)
        threading.Thread(target=self.pass_on_signals, args=(process,), daemon=True).start()
        status = os.waitstatus_to_exitcode(os.waitpid(process.pid, 0)[1])
        with suppress(BrokenPipeError):
            self.wfile.write(b"%d\n" % status)

    def pass_on_signals(self, process):
        while number := self.request.recv(1):
            os.kill(process.pid, ord(number))
        process.kill()  # as its stand-in was
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def run(streams, program, is_module, arguments, folder, path, environment):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, stream in enumerate(streams):
        os.dup2(stream, descriptor)
        os.close(stream)
    sys.stdin = open(0)  # noqa: SIM115 (multiprocessing has closed it)
    sys.path[:], sys.argv[:] = path, [program, *arguments]
    # Other programs get Aliquot from a model's own code, and a test may bring a wheel or a changed copy.
    if Path(program).name != "aliquot" or not is_loaded_source():
        for name in [name for name in sys.modules if name.startswith("aliquot")]:
            del sys.modules[name]
    if is_module:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(program, run_name="__main__")


def is_loaded_source():
    found = PathFinder.find_spec("aliquot")
    return found is not None and found.origin == sys.modules["aliquot"].__file__


if __name__ == "__main__":
    server = Server(sys.argv[1], Handler)
    print(flush=True)
    if select.select([server, sys.stdin], [], [])[0] == [server]:  # many runs of a few tests never ask
        import_module("tests.forks.preloaded")
        server.serve_forever()

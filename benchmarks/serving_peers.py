"""The smallest KServe and MLServer runtimes for an ONNX graph. `benchmarks.serving` runs them in their venvs.

Both keep their metrics, as the scorer does. They log no requests, compress nothing, and score on the event
loop, which is their quickest way: MLServer's adaptive batching only slows it.

    python serving_peers.py kserve|mlserver GRAPH PORT
"""

import asyncio
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

NAME, HOST = "model", "127.0.0.1"


def session_of(graph):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options)


def run_kserve(session, port):
    import logging

    import kserve
    import uvicorn

    class Runtime(kserve.Model):
        async def predict(self, payload, headers=None):
            (scores,) = session.run(None, {"features": payload.inputs[0].as_numpy()})
            output = kserve.InferOutput("probabilities", list(scores.shape), "FP64")
            is_binary = payload.use_binary_outputs
            output.set_data_from_numpy(scores, binary_data=is_binary)
            return kserve.InferResponse(payload.id or "0", self.name, [output], use_binary_outputs=is_binary)

    class OnLoopback(uvicorn.Config):  # KServe has no setting for its address
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options | {"host": HOST, "access_log": False})

    uvicorn.Config = OnLoopback
    model = Runtime(NAME)
    model.ready = True
    server = kserve.ModelServer(http_port=port, workers=1, enable_grpc=False, enable_latency_logging=False)
    logging.disable(logging.INFO)
    server.start([model])


def run_mlserver(session, port):
    import mlserver
    import uvloop
    from mlserver.codecs import NumpyCodec
    from mlserver.types import InferenceResponse

    global Runtime  # MLServer imports the runtime by its name

    class Runtime(mlserver.MLModel):
        async def predict(self, payload):
            (scores,) = session.run(None, {"features": NumpyCodec.decode_input(payload.inputs[0])})
            return InferenceResponse(
                model_name=NAME, outputs=[NumpyCodec.encode_output("probabilities", scores)]
            )

    async def start():
        settings = mlserver.Settings(
            host=HOST,
            http_port=port,
            grpc_port=0,
            metrics_port=0,
            parallel_workers=0,
            debug=False,
            gzip_enabled=False,
        )
        await mlserver.MLServer(settings).start([mlserver.ModelSettings(name=NAME, implementation=Runtime)])

    asyncio.Runner(loop_factory=uvloop.new_event_loop).run(start())


if __name__ == "__main__":
    peer, graph, port = sys.argv[1:]
    {"kserve": run_kserve, "mlserver": run_mlserver}[peer](session_of(graph), int(port))

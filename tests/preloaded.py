"""The libraries that `tests.forks` imports once. Aliquot's own modules load as they do for a user."""

import gc
from importlib import import_module

import aliquot  # noqa: F401  (turns telemetry off)

gc.disable()
for library in """
    aliquot.explain.uncompiled click dvc.cli.parser dvc.repo dvc.repo.reproduce dvc.parsing dulwich.porcelain
    imblearn.pipeline jinja2 matplotlib.backends.backend_svg matplotlib.figure mlflow.pyfunc
    mlflow.store.model_registry.sqlalchemy_store mlflow.store.tracking.sqlalchemy_store msgspec networkx
    onnxruntime pydantic ruamel.yaml skl2onnx xgboost
""".split():  # noqa: SIM905
    import_module(library)
import_module("numba").njit(lambda: 0)()  # which loads its compiler
gc.freeze()
gc.enable()

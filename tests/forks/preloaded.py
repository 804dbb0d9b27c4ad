"""What `tests.forks.server` imports once."""

import gc
from importlib import import_module
from io import StringIO
from pkgutil import walk_packages

import aliquot  # noqa: F401  (turns telemetry off)

gc.disable()
for library in """
    aliquot.explain.uncompiled aliquot.api aliquot.scaffold.create aliquot.search.plan boto3 click
    dvc.cli.parser dvc.repo dvc.repo.reproduce dvc.parsing dulwich.porcelain mlflow.cli
    fastapi flask imblearn.pipeline jinja2 matplotlib.backends.backend_svg matplotlib.figure mlflow.pyfunc
    mlflow.store.model_registry.sqlalchemy_store mlflow.store.tracking.sqlalchemy_store msgspec networkx
    onnxruntime pydantic ruamel.yaml skl2onnx uvicorn xgboost
""".split():  # noqa: SIM905
    import_module(library)
import_module("numba").njit(lambda: 0)()  # which loads its compiler
import_module("sqlalchemy.orm").configure_mappers()
import_module("matplotlib.figure").Figure().add_subplot().figure.savefig(StringIO(), format="svg")
for package in "analyses cli monitoring scoring stages targets".split():  # noqa: SIM905
    for module in walk_packages(import_module(f"aliquot.{package}").__path__, f"aliquot.{package}."):
        import_module(module.name)
gc.freeze()
gc.enable()

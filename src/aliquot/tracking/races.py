"""Writes that someone else may have made first, even at the same moment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from tenacity import retry, retry_if_exception, stop_after_attempt

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def again_after(*codes: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Without waiting: a database reports a clash only once the other write is complete."""

    def has_lost(error: BaseException) -> bool:
        return isinstance(error, MlflowException) and error.error_code in codes

    return retry(retry=retry_if_exception(has_lost), stop=stop_after_attempt(5), reraise=True)


@contextmanager
def unless_it_exists() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise


class SharingClient(MlflowClient):
    """MLflow looks for each of these records, then adds it, and calls a clash a bad request."""

    log_inputs = again_after("BAD_REQUEST")(MlflowClient.log_inputs)
    set_experiment_tag = again_after("BAD_REQUEST")(MlflowClient.set_experiment_tag)
    set_model_version_tag = again_after("BAD_REQUEST")(MlflowClient.set_model_version_tag)
    set_registered_model_alias = again_after("BAD_REQUEST")(MlflowClient.set_registered_model_alias)
    set_registered_model_tag = again_after("BAD_REQUEST")(MlflowClient.set_registered_model_tag)

"""The commands' work from a notebook: DataFrames, and a scikit-learn estimator."""

from typing import TYPE_CHECKING, Any

from enose.lab.readings import classify
from enose.lab.responses import exposures
from enose.lab.tables import Tables, as_recordings, print_warning, read, read_all
from enose.models import Model, training

if TYPE_CHECKING:
    from enose.lab.estimator import SniffClassifier

__all__ = ["SniffClassifier", "classify", "exposures", "read", "read_all", "train"]


def train(tables: Tables, **options: Any) -> Model:
    """The model that `enose train` gives. The options are `enose.models.training.train`'s."""
    return training.train(as_recordings(tables), **{"warn": print_warning, **options})


def __getattr__(name: str) -> Any:
    """Only the estimator needs scikit-learn, which is an extra and takes a second to import."""
    if name != "SniffClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from enose.lab.estimator import SniffClassifier
    except ModuleNotFoundError as error:
        error.add_note('In the enose clone, run: pip install ".[lab]"')
        raise
    return SniffClassifier

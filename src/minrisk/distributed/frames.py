"""Dask collections as frames, and failures on a cluster as minrisk's own errors."""

from typing import Any

from minrisk.errors import InputError, MinriskError, import_extra


class ClusterError(MinriskError, RuntimeError):
    """Dask could not compute a partition, for a reason that is not in minrisk's own checks."""


def as_frame(collection: Any) -> Any:
    """A Dask DataFrame as it is, and a Series or an array as one."""
    dataframe = import_extra("dask.dataframe", "dask")
    if isinstance(collection, import_extra("dask.array", "dask").Array):
        collection = dataframe.from_dask_array(collection)
    if isinstance(collection, dataframe.Series):
        return collection.to_frame()
    if not isinstance(collection, dataframe.DataFrame):
        raise InputError(f"A Dask {type(collection).__name__} is not a table. Make it a Dask DataFrame.")
    return collection


def computed(task: Any) -> Any:
    """Run on the current Dask client, or else on Dask's local threads."""
    try:
        return import_extra("dask", "dask").compute(task)[0]
    except MinriskError:
        raise
    except Exception as error:
        raise ClusterError(
            f"Dask could not go through the table. Check that every worker can read it and has minrisk "
            f"installed. The cause was {type(error).__name__}: {error}"
        ) from error

"""Dask collections as frames, and failures on a cluster as minrisk's own errors."""

from typing import Any

from minrisk.errors import InputError, MinriskError, import_extra


class ClusterError(MinriskError, RuntimeError):
    """Dask could not compute a partition, for a reason that is not in minrisk's own checks."""


def as_frame(collection: Any) -> Any:
    """A Dask DataFrame or Series as it is, and a Dask array as one of those."""
    dataframe = import_extra("dask.dataframe", "dask")
    if isinstance(collection, dataframe.DataFrame | dataframe.Series):
        return collection
    if not hasattr(collection, "chunks"):
        raise InputError(f"A Dask {type(collection).__name__} is not a table. Make it a Dask DataFrame.")
    return dataframe.from_dask_array(collection)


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

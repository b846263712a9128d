"""The form in which variates come out: arrays or data frames, of one view or of all."""

import sys
from collections.abc import Sequence
from traceback import walk_stack
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from ._labels import is_dask, row_labels
from ._parameters import choice

Self = TypeVar("Self", bound="Output")

_CONTAINERS = ["default", "pandas", "polars"]


def _feeds_a_pipeline() -> bool:
    """Whether the caller's result goes straight to another step of a scikit-learn composite.

    Those call `fit_transform(X, y)` as a user does, and only the stack tells them apart.
    """
    for frame, _ in walk_stack(sys._getframe(2)):
        if not frame.f_globals.get("__name__", "").startswith(("sklearn.", "orkcca.")):
            return False
        if frame.f_code.co_name == "_fit_transform_one":
            return True
    return False


class Output(ClassNamePrefixFeaturesOutMixin, TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """`set_output` for all views' variates. scikit-learn's own reaches the first alone, and would
    gather Dask arrays, so a class that defines `transform` sets `auto_wrap_output_keys=None`."""

    @property
    def _n_features_out(self) -> int:
        return int(self.n_components_)

    def set_output(self: Self, *, transform: str | None = None) -> Self:
        """Have the variates of every view come as data frames, with the rows' index.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            Those of Dask arrays stay lazy arrays.
        """
        if transform is not None:
            # The name under which `clone` copies it.
            self._sklearn_output_config = {"transform": choice("transform", transform, _CONTAINERS)}
        return self

    def fit_transform(self, X: Any, y: Any = None, **given: Any) -> Any:
        """Fit, and return the variates of all views, (U, V) for two. Keywords go to `fit`.

        The next step of a pipeline gets U alone, as it will from `transform`.
        """
        is_step = _feeds_a_pipeline()
        try:
            self.fit(X, y, **given)
        except ValueError as error:
            if is_step and np.asarray(y).dtype.kind in "OSUT" and y is not None:
                raise ValueError(
                    f"{error}. For classes, use Fusion(..., supervised=True)"
                ) from None
            raise
        return self.transform(X, None if is_step else y, confounds=given.get("confounds"))

    def _container(self) -> Any:
        own = getattr(self, "_sklearn_output_config", {}).get("transform")
        return own or choice("transform_output", get_config()["transform_output"], _CONTAINERS)

    def _contained(self, variates: Sequence[Any], views: Sequence[Any]) -> list[Any]:
        """The variates of a view without an index take that of another."""
        if (kind := self._container()) == "default":
            return [own if is_dask(own) else np.asarray(own) for own in variates]
        names, indexes = list(self.get_feature_names_out()), list(map(row_labels, views))
        spare = next((index for index in indexes if index is not None), None)

        def framed(values: Any, index: Any) -> Any:
            frame = nw.from_numpy(np.asarray(values), names, backend=kind).to_native()
            if kind == "pandas" and spare is not None:
                frame.index = spare if index is None else index
            return frame

        pairs = zip(variates, indexes, strict=True)
        return [own if is_dask(own) else framed(own, index) for own, index in pairs]

"""Linear fits that keep a summary of their rows, so that more can follow."""

from typing import Any, TypeVar

from sklearn.exceptions import NotFittedError

from . import _core, _dask
from ._base import CoreEstimator
from ._parameters import Options
from ._runtime import run
from ._views import Tables

Self = TypeVar("Self", bound="Streaming")


class Streaming(CoreEstimator):
    _accumulated: _core.Summary | None = None
    # The parameters and the shape of Y that the summary is yet to be solved with.
    _pending: tuple[dict[str, Any], bool] | None = None

    def _options_for(self, view_names: list[str]) -> Options:
        raise NotImplementedError

    def _summarized(
        self, tables: Tables, options: Options, reported: _core.Run
    ) -> tuple[_core.Model, _core.Summary | None]:
        """The model of these rows, and what may be kept of them."""
        if not tables.is_lazy():
            return _core.Summary.with_fit(tables.read(), options, reported)
        _core.validate(options, tables.names)
        summary = _dask.summarize(tables)
        return summary.fit(options, reported), summary.without_rows(reported)

    def _add(self: Self, data: _core.Dataset, flat_y: bool = False) -> Self:
        if self._accumulated is None and self._model is not None:
            raise ValueError(
                "this model has no summary of its training rows to add to: a model file holds "
                "none, nor does a fit with keep or labels, or on no more rows than columns. "
                "Start again with a clone, and pass every chunk to partial_fit"
            )
        summary = _core.Summary(data, run())
        if not summary.view_names:  # No row has any weight.
            return self
        if self._accumulated is not None:
            summary = self._accumulated.merged(summary, run())
        self._accumulated, self._pending = summary, (self.get_params(), flat_y)
        return self

    def _fitted(self) -> _core.Model:
        if (summary := self._accumulated) is not None and (pending := self._pending):
            parameters, flat_y = pending
            options = type(self)(**parameters)._options_for(summary.view_names)
            try:
                model = summary.fit(options, run())
            except ValueError as error:
                # An AttributeError too, which hasattr and dir expect.
                raise NotFittedError(f"the rows so far cannot be solved: {error}") from None
            self._finish_fit(model, (flat_y, not hasattr(self, "feature_names_in_")))
            self._pending = None
        return super()._fitted()

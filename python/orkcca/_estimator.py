"""What all the estimators share: their metadata, and how they show in a notebook."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, TypeAlias

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._report import Report, overview

Requests: TypeAlias = dict[str, Any]


class Estimator(BaseEstimator):
    # A model that was fitted with confounds cannot do without them, so it asks for them unbidden.
    __metadata_request__fit: ClassVar[Requests] = {"confounds": True}
    __metadata_request__partial_fit: ClassVar[Requests] = {"confounds": True}
    __metadata_request__transform: ClassVar[Requests] = {"confounds": True}
    __metadata_request__inverse_transform: ClassVar[Requests] = {"confounds": True}
    __metadata_request__predict: ClassVar[Requests] = {"confounds": True}
    __metadata_request__score: ClassVar[Requests] = {"confounds": True}

    def _fitted(self) -> _core.Model:
        """The core's model. Raises NotFittedError if there is none."""
        raise NotImplementedError

    def _overview(self) -> Report:
        return overview(type(self).__name__, self._fitted())

    def _fitted_html(self) -> str:
        with suppress(NotFittedError):
            return self._overview()._repr_html_()
        return ""

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_
        return lambda: str(diagram()) + self._fitted_html()

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**kwargs)
        if "text/html" in bundle:
            bundle["text/html"] += self._fitted_html()
        return bundle


class Wrapper(Estimator):
    """It hands its keywords to a clone of `estimator`."""

    def _fitted(self) -> _core.Model:
        check_is_fitted(self)
        model: _core.Model = self.estimator_._fitted()
        return model

    def _overview(self) -> Report:
        check_is_fitted(self)
        report: Report = self.estimator_._overview()
        return report

    def get_metadata_routing(self) -> Any:
        """Return its requests for metadata. Where it has made none, the estimator's count."""
        own, inner = super().get_metadata_routing(), self.estimator.get_metadata_routing()
        for method in ("fit", "score"):
            requests, others = getattr(own, method).requests, getattr(inner, method).requests
            requests |= {key: others.get(key, False) for key in requests if requests[key] is None}
        return own

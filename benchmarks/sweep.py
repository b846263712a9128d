"""No cliffs: the default route against the textbook and against each of our own routes."""

import itertools
import time
import warnings
from contextlib import suppress

import baselines
import orkcca
from datasets import Views, latent
from measure import duration, table, timed, times
from orkcca import _core
from orkcca._runtime import forcing
from orkcca._views import Tables

ROWS = (100, 300, 500, 1000, 3000, 8000)
COLUMNS = ((2, 2), (5, 5), (30, 30), (400, 400), (2, 400))
WIDTHS = (0.1, 1, 10)  # Times the median gamma.
PENALTIES, ROUTES = ("coefficients", "rkhs"), ("low-rank", "iterative", "direct")
PAIRS, REGULARIZATION = 10, 1e-3


def _seconds(model: orkcca.ORKCCA, views: Views, route: str, limit: float) -> float:
    """The time of a fit on this route, or infinity if it is not over within `limit`."""

    def fit() -> None:
        deadline = time.perf_counter() + limit

        def give_up_when_late(stage: str, fraction: float) -> None:
            if time.perf_counter() > deadline:
                raise TimeoutError

        _core.fit(Tables.pair(*views).read(), model._options(), _core.Run(0, give_up_when_late))

    with suppress(TimeoutError), forcing(route):
        return timed(fit, budget=0.15, pause=0)[0]
    return float("inf")


def _default_and_best(model: orkcca.ORKCCA, views: Views) -> tuple[float, float]:
    """The default's time and the best route's. A gap is timed again, in turns, to shed noise."""
    default = _seconds(model, views, "", float("inf"))
    best, route = min((_seconds(model, views, route, default), route) for route in ROUTES)
    for _ in range(2 if default > 1.2 * best else 0):
        default = min(default, _seconds(model, views, "", default))
        best = min(best, _seconds(model, views, route, best))
    return default, min(default, best)


def run(rows: tuple[int, ...] = ROWS) -> str:
    warnings.simplefilter("ignore", orkcca.OverfitWarning)
    lines = []
    for n in rows:
        # The textbook's time hardly depends on the case; it is least with few columns.
        narrow = latent(n, 2, 2)
        textbook, _ = timed(lambda v=narrow: baselines.textbook(*v, PAIRS, (1, 1), REGULARIZATION))
        time.sleep(0.2)
        cases = []
        for columns, width, penalty in itertools.product(COLUMNS, WIDTHS, PENALTIES):
            views = latent(n, *columns)
            median = orkcca.ORKCCA().fit(views[0][:500], views[1][:500]).gamma_
            gamma = (width * median[0], width * median[1])
            model = orkcca.ORKCCA(
                PAIRS, gamma=gamma, regularization=REGULARIZATION, penalty=penalty
            )
            default, best = _default_and_best(model, views)
            cases.append((default, default / best))
            print(
                n, columns, width, penalty, duration(default), f"{default / best:.2f}", flush=True
            )
        seconds, behind = zip(*cases, strict=True)
        lines.append(
            [
                f"{n:,}",
                duration(textbook),
                f"{duration(min(seconds))} to {duration(max(seconds))}",
                times(textbook / max(seconds)),
                f"{max(behind):.2f}×",
                sum(ratio > 1.5 for ratio in behind),
            ]
        )
    return table(
        [
            "Rows",
            "Textbook",
            "Default route",
            "Least speed-up",
            "Most behind our best route",
            "Cases over 1.5×",
        ],
        lines,
    )

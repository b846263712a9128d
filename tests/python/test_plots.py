"""The plots show the model's numbers, and names from the data stay text."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.quiver import Quiver
from numpy.testing import assert_allclose

from oracle import linked
from orkcca import (
    CCA,
    ORCCA,
    ORCCACV,
    ORKCCACV,
    MultiCCA,
    SparseCCA,
    SparseCCACV,
    bootstrap,
    permutation_test,
    plot,
)
from selection_oracle import planted
from test_labels import labelled
from test_report import HOSTILE, X, Y


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def texts(labels):
    return [label.get_text() for label in labels]


def test_two_views():
    frame = pd.DataFrame(X, columns=HOSTILE)
    search = ORCCACV(3).fit(frame, Y)
    result = permutation_test(search.best_estimator_, X, Y, n_permutations=19)
    intervals = bootstrap(search.best_estimator_, X, Y, n_resamples=19)
    figure, axes = plt.subplots(6)
    drawn = [
        plot.variates(search, frame, Y, pair=1, ax=axes[0]),
        plot.correlations(search, frame[:50], Y[:50], ax=axes[1]),
        plot.loadings(search, bootstrap=intervals, ax=axes[2]),
        plot.correlation_circle(search, ax=axes[3]),
        plot.tuning(search, ax=axes[4]),
        plot.null(result, ax=axes[5]),
    ]
    figure.savefig(io.BytesIO())
    assert drawn == list(axes)
    assert_allclose(
        axes[0].collections[0].get_offsets(), np.stack(search.transform(frame, Y))[:, :, 1].T
    )
    assert axes[1].lines[1].get_ydata().mean() == pytest.approx(search.score(frame[:50], Y[:50]))
    assert_allclose([bar.get_width() for bar in axes[2].patches], np.sort(search.x_loadings_[:, 0]))
    assert HOSTILE[1] in [label.get_text() for label in axes[2].get_yticklabels()]
    assert_allclose(axes[3].collections[1].get_offsets(), search.y_loadings_[:, :2])
    assert axes[4].images[0].get_array().max() == search.best_score_
    assert sum(bar.get_height() for bar in axes[5].patches) == 19
    assert plot.tuning(ORKCCACV().fit(X, Y)).images[0].get_array().shape == (3, 6)
    assert len(plot.tuning(ORCCACV(regularizations=[1, 2]).fit(X, Y)).lines[0].get_ydata()) == 2
    with pytest.raises(ValueError, match="pair must be from 0 to 2"):
        plot.loadings(search, pair=3)


def test_samples():
    views, y = labelled(600, [6, 5, 4], classes=3)
    model = MultiCCA().fit(views, y)
    ax = plot.samples(model, views, labels=np.array([10, 2, 7])[y], arrows=True)
    places = [U / U.std(axis=0, ddof=1) for U in model.transform(views)]
    points = np.mean(places, axis=0)
    assert texts(ax.get_legend().get_texts()) == ["2", "7", "10", "View 0", "View 1", "View 2"]
    assert_allclose(ax.collections[0].get_offsets(), points[y == 1])
    inside = ax.patches[0].contains_points(ax.transData.transform(points[y == 1]))
    assert 0.9 < inside.mean() < 0.99
    arrows = [own for own in ax.collections if isinstance(own, Quiver)]
    assert_allclose([own.get_offsets() + np.c_[own.U, own.V] for own in arrows], places)
    alone = plot.samples(model, {1: views[1]}, labels=views[0][:, 0]).collections[0]
    assert_allclose(alone.get_offsets(), places[1])
    assert_allclose(alone.get_array(), views[0][:, 0])
    with pytest.raises(ValueError, match="one label for each of the 600 rows"):
        plot.samples(model, views, labels=y[:5])


def test_selected_columns_and_their_tuning():
    views = planted(80, [30, 20], active=5)
    model = SparseCCA(keep=6).fit(*views)
    stability = bootstrap(model, *views, n_resamples=20, random_state=0)
    ax = plot.selected(model, "y", pair=1, bootstrap=stability)
    shown = [int(name[1:]) for name in texts(ax.get_yticklabels())]
    assert sorted(shown) == model.y_selected_[1]
    assert texts(ax.texts) == [f"{own:.0%}" for own in stability.y_selection_frequency[shown, 1]]
    assert_allclose(
        [bar.get_width() for bar in ax.patches], model.summary().y_weights.values[shown, 1]
    )
    with pytest.raises(ValueError, match="X selects no columns"):
        plot.selected(ORCCA(2).fit(*views))
    tuner = SparseCCACV(1).fit(*views)
    assert plot.tuning(tuner).lines[-1].get_xydata().tolist() == [
        [tuner.best_index_, tuner.best_score_]
    ]


def test_the_heat_map_shows_and_clusters_the_correlations():
    A, B = planted(3000, [8, 6], active=8, strength=3)
    C, D = planted(3000, [8, 6], active=8, strength=2, seed=1)
    A[:, ::2], B[:, ::2] = C[:, ::2], D[:, ::2]
    ax = plot.heatmap(CCA(2).fit(A, B))
    i, j = (
        [int(name[1:]) for name in texts(own)]
        for own in (ax.get_yticklabels(), ax.get_xticklabels())
    )
    assert_allclose(
        ax.images[0].get_array(), np.corrcoef(A.T, B.T)[:8, 8:][np.ix_(i, j)], atol=0.05
    )
    assert np.abs(np.diff(np.array(i) % 2)).sum() == 1


def test_the_circle_stays_legible_with_thousands_of_columns():
    model = ORCCA(2).fit(*linked(40, 5000, 3000))
    ax = plot.correlation_circle(model, top=100)
    ax.figure.savefig(io.BytesIO())
    assert sum(len(own.get_offsets()) for own in ax.collections) == 8000
    boxes = [text.get_window_extent().shrunk(1, 0.9) for text in ax.texts]
    assert len(boxes) > 30
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_names_stay_text_with_many_views():
    (a, b, c), y = labelled(60, [len(HOSTILE)] * 3, classes=3)
    names = [r"$\nonsense{$", "_hidden", "<b>"]
    views = {n: pd.DataFrame(A, columns=HOSTILE) for n, A in zip(names, (a, b, c), strict=True)}
    y = np.array(names)[y]
    model = MultiCCA(keep=len(HOSTILE)).fit(views, y)
    stability = bootstrap(model, views, y, n_resamples=9)
    axes = plt.subplots(7)[1]
    plot.samples(model, views, labels=y, arrows=True, ax=axes[0])
    plot.correlation_circle(model, ax=axes[1])
    plot.selected(model, names[0], bootstrap=stability, ax=axes[2])
    plot.loadings(model, names[0], bootstrap=stability, ax=axes[3])
    plot.heatmap(model, (names[0], 2), ax=axes[4])
    plot.variates(model, views, views=(2, 0), ax=axes[5])
    plot.correlations(model, views, y, ax=axes[6])
    axes[0].figure.savefig(io.BytesIO())
    assert texts(axes[0].get_legend().get_texts()) == sorted(names) + names
    assert texts(axes[1].get_legend().get_texts()) == names
    assert HOSTILE[1] in texts(axes[4].get_xticklabels())
    assert axes[5].get_ylabel() == f"{names[0]} variate"

"""MultiCCA as it is used: names, subsets, streams, reports, files, pipelines and errors."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import orkcca
from multi_oracle import blocks
from orkcca import CCA, Fusion, MultiCCA

NAMES = ["genes", "lipids", "images"]
ARRAYS = blocks(160, [7, 4, 5])
FRAMES = {
    name: pd.DataFrame(view, index=[f"s{i}" for i in range(160)]).add_prefix(name[0])
    for name, view in zip(NAMES, ARRAYS, strict=True)
}
LINKS = np.array([[0, 1, 3], [1, 0, 0], [3, 0, 0]])


def rows(views, part):
    return {name: view[part] for name, view in views.items()}


def correlations(A, B):
    return np.corrcoef(A, B, rowvar=False)[: A.shape[1], A.shape[1] :]


@pytest.fixture(scope="module")
def model():
    return MultiCCA(3, kernel={"images": "rbf"}, links=LINKS).fit(rows(FRAMES, slice(120)))


def test_names_and_lists_give_the_same_fit_in_their_own_form(model):
    listed = MultiCCA(3, kernel=[None, None, "rbf"], links=LINKS).fit([A[:120] for A in ARRAYS])
    by_name = model.transform(FRAMES)
    assert list(by_name) == NAMES
    assert_array_equal(list(by_name.values()), listed.transform(ARRAYS))
    assert_array_equal(model.transform(ARRAYS), listed.transform(ARRAYS))
    assert list(model.regularization_.values()) == listed.regularization_
    assert [width is None for width in listed.gamma_] == [True, True, False]
    assert_array_equal(listed.transform({2: ARRAYS[2]})[2], by_name["images"])


def test_a_sample_that_lacks_a_view_still_gets_its_variates(model):
    some = model.transform({"images": FRAMES["images"][130:131], "genes": FRAMES["genes"][130:131]})
    assert list(some) == ["images", "genes"]
    for name, variates in some.items():
        assert_array_equal(variates, model.transform(FRAMES)[name][130:131])


def test_the_attributes_are_what_the_variates_give(model):
    train = rows(FRAMES, slice(120))
    variates = model.transform(train)
    assert_allclose(np.var(list(variates.values()), axis=1, ddof=1).mean(axis=0), 1)
    for j in range(3):
        assert_allclose(model.correlations_[j], np.corrcoef([U[:, j] for U in variates.values()]))
    for name in NAMES:
        assert_allclose(model.loadings_[name], correlations(train[name], variates[name]), atol=1e-9)
    assert_allclose(
        (train["genes"] - model.means_["genes"]) @ model.weights_["genes"], variates["genes"]
    )
    assert model.weights_["images"] is None


def test_the_score_is_the_mean_over_the_links(model):
    test = rows(FRAMES, slice(120, None))
    genes, lipids, images = model.transform(test).values()
    first, second = (correlations(genes, other).diagonal().mean() for other in (lipids, images))
    assert model.score(test) == pytest.approx((first + 3 * second) / 4)
    assert model.score({name: test[name] for name in ("lipids", "genes")}) == pytest.approx(first)
    with pytest.raises(ValueError, match="linked to view 'lipids'"):
        model.score({name: test[name] for name in ("lipids", "images")})


def test_the_summary(model):
    test = {name: FRAMES[name][120:] for name in ("images", "genes")}
    report, variates = model.summary(test), model.transform(test)
    assert report.between_views.index == [
        "genes with lipids",
        "genes with images",
        "lipids with images",
    ]
    assert_allclose(report.between_views.values[2], model.correlations_[:, 1, 2])
    assert_allclose(
        report.held_out_between_views.values[0], correlations(*variates.values()).diagonal()
    )
    assert report.lipids_weights.index == ["l0", "l1", "l2", "l3"]
    assert_allclose(report.held_out_genes_loadings, correlations(test["genes"], variates["genes"]))
    redundancy = (correlations(test["genes"], variates["images"]) ** 2).mean(axis=0)
    assert_allclose(
        report.held_out_variance.to_frame().loc["genes redundancy given images"], redundancy
    )
    assert report.correlations["held-out"].mean() == pytest.approx(model.score(test))
    assert "images_weights" not in report.tables
    assert "those training rows" in model.summary(rows(FRAMES, slice(120))).title
    assert "held_out_genes_loadings" in model.summary({"genes": test["genes"]}).tables
    assert "View 1 loadings" in str(MultiCCA().fit(ARRAYS).summary())


def test_the_names_of_views_stay_text():
    report = MultiCCA().fit({"<b>a\x1b[0m": ARRAYS[0], "b": ARRAYS[1]}).summary()
    assert "<b>a" not in report._repr_html_()
    assert "\x1b" not in str(report)


def test_labelled_links_go_by_their_labels(model):
    labelled = pd.DataFrame(LINKS, index=NAMES, columns=NAMES)
    order = ["images", "genes", "lipids"]
    for links in (labelled.loc[order, NAMES[::-1]], pl.from_pandas(labelled.loc[order, order])):
        other = clone(model).set_params(links=links).fit(rows(FRAMES, slice(120)))
        assert_array_equal(other.eigenvalues_, model.eigenvalues_)


def test_a_flat_view_is_one_column():
    flat, column = (MultiCCA().fit([*ARRAYS[:2], ARRAYS[2][:, at]]) for at in (0, [0]))
    assert_array_equal(flat.eigenvalues_, column.eigenvalues_)


@pytest.mark.parametrize("views", [FRAMES, ARRAYS], ids=["dict", "list"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {
            "kernel": [None, "poly", "rbf"],
            "degree": 2,
            "links": LINKS,
            "scale": [True, "auto", False],
        },
        {
            "kernel": "rbf",
            "penalty": ["rkhs", "coefficients", "rkhs"],
            "max_rank": 30,
            "regularization": 0.1,
        },
    ],
)
def test_files_and_pickles(views, options, tmp_path):
    model = MultiCCA(**options).fit(views)
    model.save(tmp_path / "model")
    for copy in (orkcca.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(copy.transform(views), model.transform(views))
        assert str(copy.summary()) == str(model.summary())
        assert copy.score(views) == model.score(views)
        assert_array_equal(clone(copy).fit(views).eigenvalues_, model.eigenvalues_)


def test_a_callable_kernel_is_pickled_but_not_saved(tmp_path):
    model = MultiCCA(kernel={"images": rbf_kernel}).fit(FRAMES)
    np.testing.assert_equal(
        pickle.loads(pickle.dumps(model)).transform(FRAMES), model.transform(FRAMES)
    )
    with pytest.raises(ValueError, match=r"callable kernel.*view 'images'"):
        model.save(tmp_path / "model")


def test_chunks_give_the_whole_fit():
    whole, model = MultiCCA(links=LINKS).fit(FRAMES), MultiCCA(links=LINKS)
    model.partial_fit(rows(FRAMES, slice(1)))
    with pytest.raises(NotFittedError, match="cannot be solved"):
        model.transform(FRAMES)
    model = pickle.loads(pickle.dumps(model.partial_fit(rows(FRAMES, slice(1, 50)))))
    rest = rows(FRAMES, slice(50, None))
    with pytest.raises(ValueError, match="view 'lipids' is missing"):
        model.partial_fit({name: rest[name] for name in ("genes", "images")})
    with pytest.raises(ValueError, match="view 'lipids' contains"):
        model.partial_fit(rest | {"lipids": rest["lipids"] * np.nan})
    model.partial_fit(dict(reversed(rest.items())))
    continued = MultiCCA(links=LINKS).fit(rows(FRAMES, slice(50))).partial_fit(rest)
    for name in NAMES:
        assert_allclose(model.weights_[name], whole.weights_[name], atol=1e-10)
        assert_allclose(continued.weights_[name], whole.weights_[name], atol=1e-10)


def test_dask_gives_the_whole_fit(model):
    lazy = dict(
        zip(
            NAMES,
            [da.from_array(ARRAYS[0], (33, 3)), ARRAYS[1], da.from_array(ARRAYS[2], 70)],
            strict=True,
        )
    )
    assert_allclose(MultiCCA().fit(lazy).correlations_, MultiCCA().fit(FRAMES).correlations_)
    variates = model.transform({"images": lazy["images"]})["images"]
    assert isinstance(variates, da.Array)
    assert_array_equal(variates.compute(), model.transform(FRAMES)["images"])
    assert model.score(dict(reversed(lazy.items()))) == pytest.approx(model.score(FRAMES))
    with pytest.raises(ValueError, match="view 'images' has a kernel"):
        clone(model).fit(lazy)
    with pytest.raises(ValueError, match="view 'images' has a kernel"):
        clone(model).partial_fit(FRAMES)
    with pytest.raises(ValueError, match="view 'images' has 9"):
        MultiCCA().fit(lazy | {"images": lazy["images"][:9]})


def test_fusion():
    table = pd.concat(FRAMES.values(), axis=1).assign(note="text")
    columns = {"genes": slice(7), "lipids": ["l0", "l1", "l2", "l3"], "images": slice("i0", "i4")}
    estimator = MultiCCA(kernel={"images": "rbf"})
    variates = list(clone(estimator).fit_transform(FRAMES).values())
    fused = Fusion(estimator, columns).set_output(transform="pandas").fit_transform(table)
    assert list(fused.columns[1:3]) == ["genes_1", "lipids_0"]
    assert_allclose(fused, np.hstack(variates))
    assert_allclose(Fusion(estimator, columns, how="sum").fit_transform(table), sum(variates))
    two = Fusion(MultiCCA(), slice(7)).fit_transform(np.hstack(ARRAYS[:2]))
    assert_allclose(two, np.hstack(MultiCCA().fit_transform(ARRAYS[:2])))

    pipeline = make_pipeline(Fusion(estimator, columns), LogisticRegression())
    search = GridSearchCV(pipeline, {"fusion__estimator__n_components": [1, 3]}, cv=3)
    assert search.fit(table, table["g0"] > 0).best_score_ > 0.75
    with pytest.raises(
        ValueError, match=r"x_columns\['genes'\] and x_columns\['lipids'\] both take"
    ):
        Fusion(estimator, columns | {"lipids": ["g0"]}).fit(table)
    with pytest.raises(ValueError, match="needs a MultiCCA"):
        Fusion(CCA(), columns).fit(table)


def with_view(name, table):
    return FRAMES | {name: table}


@pytest.mark.parametrize(
    ("options", "views", "message"),
    [
        (
            {},
            with_view("lipids", ARRAYS[1][:9]),
            "view 'genes' has 160 rows and view 'lipids' has 9",
        ),
        ({}, [*ARRAYS[:2], ARRAYS[2][:9]], "view 2 has 9"),
        ({}, with_view("images", FRAMES["images"][::-1]), "index of view 'images'"),
        ({}, with_view("images", FRAMES["images"].shift()), "view 'images' contains NaN at row 0"),
        ({}, with_view("images", None), "view 'images' is None"),
        ({}, with_view("lipids", np.ones((160, 2))), "view 'lipids' has rank 0"),
        (
            {"kernel": {"genes": "rbf"}},
            with_view("lipids", np.ones((160, 2))),
            "view 'lipids' has rank 0",
        ),
        ({}, {1: ARRAYS[0], "1": ARRAYS[1]}, "'1' is given to more than one view"),
        ({}, {"genes": ARRAYS[0]}, "at least 2 views"),
        ({}, {}, "no views"),
        (
            {"kernel": {"gene": "rbf"}},
            FRAMES,
            "in kernel, there is no view 'gene', only view 'genes'",
        ),
        ({"kernel": {"lipids": "rfb"}}, FRAMES, "kernel for view 'lipids' must be one of"),
        ({"regularization": [1, -1, 1]}, FRAMES, "got -1 for view 'lipids'"),
        ({"kernel": "rbf", "gamma": {"images": 0}}, FRAMES, "gamma must be.*view 'images'"),
        ({"scale": [True, False]}, FRAMES, "one for each of the 3 views; got 2"),
        ({"links": np.triu(LINKS)}, FRAMES, "symmetric; that from view 'lipids' to view 'genes'"),
        ({"links": -LINKS}, FRAMES, "not negative; that from view 'genes' to view 'lipids'"),
        ({"links": LINKS * np.nan}, FRAMES, "finite"),
        ({"links": LINKS == 3}, FRAMES, "leave view 'lipids' unconnected"),
        ({"links": np.eye(3)}, FRAMES, "leave view 'genes' unconnected"),
        (
            {"links": np.eye(4)[::-1]},
            with_view("more", ARRAYS[0]),
            "view 'lipids' unconnected to view 'genes'",
        ),
        ({"links": np.ones((2, 2))}, FRAMES, "each of the 3 views"),
        (
            {"links": pd.DataFrame(LINKS, columns=["genes", "fat", "images"])},
            FRAMES,
            "no view 'fat'",
        ),
        ({"links": pd.DataFrame(LINKS, columns=["genes"] * 3)}, FRAMES, "'genes' is given to more"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model(options, views, message):
    model = MultiCCA().fit(FRAMES)
    before = model.eigenvalues_
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(views)
    assert_array_equal(model.eigenvalues_, before)


@pytest.mark.parametrize("method", ["transform", "score", "summary"])
@pytest.mark.parametrize(
    ("views", "message"),
    [
        (with_view("proteins", ARRAYS[0]), "no view 'proteins'"),
        (ARRAYS[:2], "a list must hold them all"),
        (with_view("lipids", ARRAYS[1][:9]), "view 'lipids' has 9"),
        (with_view("lipids", FRAMES["lipids"][::-1]), "index of view 'lipids'"),
        (with_view("lipids", FRAMES["genes"]), "names of view 'lipids'"),
        (ARRAYS[::-1], "view 'genes' has 5 features"),
    ],
)
def test_bad_new_rows_are_named(model, method, views, message):
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(views)


def test_a_view_of_uncorrelated_columns_keeps_a_part():
    rng = np.random.default_rng(0)
    white, signal = rng.normal(size=(300, 5)), rng.normal(size=(300, 1))
    white[:, :1] = signal
    views = [white, *(signal * [2, 1, 0] + rng.normal(size=(300, 3)) for _ in "ab")]
    assert MultiCCA(1).fit_transform(views)[0].std() > 0.25


def test_one_table_is_refused():
    with pytest.raises(TypeError, match="use Fusion"):
        MultiCCA().fit(ARRAYS[0])
    with pytest.raises(NotFittedError):
        MultiCCA().transform(ARRAYS)

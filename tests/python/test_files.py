import json
import os
import struct
import subprocess
import sys
import zlib
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel

import orkcca
from oracle import gram, linked
from orkcca import CCA, ORCCA, ORKCCA

FIXTURES = Path(__file__).parents[1] / "fixtures"
X, Y = linked(700, 12, 5)
MODELS = [
    CCA(),
    ORCCA(2, regularization=(0.1, 0.2), orthogonal=True, scale=True),
    ORCCA(2, regularization=("auto", 0.2), scale=(True, "auto")),
    ORKCCA(3),
    ORKCCA(kernel=("poly", "laplacian"), gamma=(0.01, "median"), degree=2, whiten=True),
    ORKCCA(kernel="linear", penalty="rkhs"),
    ORKCCA(kernel=("cosine", "rbf"), max_rank=40, random_state=7),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "modèle.orkcca"


@pytest.fixture
def programs():
    if "ORKCCA_EXAMPLES" not in os.environ:
        pytest.skip("`make test` builds the C++ examples")
    return Path(os.environ["ORKCCA_EXAMPLES"])


def served(programs, path, rows):
    text = "\n".join(" ".join(map(repr, row)) for row in rows.tolist())
    output = subprocess.check_output([programs / "serve", path], input=text, text=True)
    return np.loadtxt(output.splitlines())


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_loaded_model_is_the_saved_one(model, path):
    frame = pd.DataFrame(X).add_prefix("größe ")
    model.fit(frame, Y).save(path)
    loaded = orkcca.load(str(path))
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert (loaded.regularization_, loaded.scale_) == (model.regularization_, model.scale_)
    assert_array_equal(loaded.feature_names_in_, frame.columns)
    assert_array_equal(loaded.transform(X, Y), model.transform(X, Y))
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(loaded.predict_x(Y), model.predict_x(Y))
    assert str(loaded.summary()) == str(model.summary())


def test_a_precomputed_kernel_and_a_flat_y(path):
    K = gram(X, X, "rbf", 0.01)
    model = ORKCCA(1, kernel=("precomputed", "linear")).fit(K, Y[:, 0])
    model.save(path)
    assert_array_equal(orkcca.load(path).predict(K[:5]), model.predict(K[:5]), strict=True)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_cpp_serves_a_python_model_to_the_bit(model, path, programs):
    model.fit(X, Y).save(path)
    assert_array_equal(served(programs, path, X), np.c_[model.transform(X), model.predict(X)])


def test_python_serves_a_cpp_model_to_the_bit(path, programs):
    subprocess.run([programs / "fit", path], check=True, capture_output=True)
    model, rows = orkcca.load(path), X[:, :2]
    assert model.get_params() == ORKCCA(3, gamma=0.5).get_params()
    assert_array_equal(
        served(programs, path, rows), np.c_[model.transform(rows), model.predict(rows)]
    )


@pytest.mark.parametrize(
    "file", sorted(FIXTURES.glob("version-1/*.orkcca")), ids=lambda file: file.stem
)
def test_released_files_open_whole(file):
    model, expected = orkcca.load(file), json.loads(file.with_suffix(".json").read_text())
    assert type(model).__name__ == file.stem.split("-")[0].upper()
    assert json.loads(json.dumps(model.get_params())).items() >= expected["parameters"].items()
    assert list(getattr(model, "feature_names_in_", [])) == expected["names"]
    for method, (rows, result) in expected["methods"].items():
        assert_allclose(getattr(model, method)(rows), result, atol=1e-10)
    for name, value in expected["attributes"].items():
        assert_allclose(getattr(model, name), value, rtol=0)
    if not isinstance(model, CCA):
        assert_array_equal(model.regularization_, np.broadcast_to(model.regularization, 2))
        assert model.scale_ == (model.scale, model.scale)


def test_a_callable_kernel_is_not_saved(path):
    path.write_text("earlier")
    with pytest.raises(ValueError, match="callable kernel cannot be saved"):
        ORKCCA(kernel=rbf_kernel).fit(X[:50] / 9, Y[:50] / 9).save(path)
    assert path.read_text() == "earlier"


@pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX limit on file sizes")
def test_a_save_that_fails_part_way_leaves_the_earlier_file(path):
    import resource

    CCA().fit(X, Y).save(path)
    path.chmod(0o600)
    earlier, larger = path.read_bytes(), ORKCCA().fit(X, Y)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            larger.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [earlier]
    larger.save(path)
    assert path.stat().st_mode & 0o777 == 0o600


posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX links and owners")
as_root = pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="changes users")
NOBODY = 65534


@posix
def test_a_save_goes_through_links(tmp_path):
    model = CCA().fit(X, Y)
    (tmp_path / "link").symlink_to("target")
    model.save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert orkcca.load(tmp_path / "target").n_components_ == 5
    (tmp_path / "twin").hardlink_to(tmp_path / "target")
    CCA(1).fit(X, Y).save(tmp_path / "link")
    assert orkcca.load(tmp_path / "twin").n_components_ == 1
    assert len(list(tmp_path.iterdir())) == 3
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="links"):
        model.save(tmp_path / "loop")


@pytest.fixture
def public_file():
    """In a folder that any user can reach, unlike tmp_path."""
    with TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder) / "model"


@contextmanager
def acting_as(user):
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


@as_root
@pytest.mark.parametrize(("saver", "owner"), [(0, NOBODY), (NOBODY, 0)])
def test_a_save_keeps_the_owner(saver, owner, public_file):
    model = CCA().fit(X, Y)
    public_file.write_text("earlier" * 9999)
    os.chown(public_file, owner, owner)
    public_file.chmod(0o666)
    with acting_as(saver):
        model.save(public_file)
    assert (public_file.stat().st_uid, public_file.stat().st_gid) == (owner, owner)
    assert_array_equal(orkcca.load(public_file).x_weights_, model.x_weights_)
    assert os.listdir(public_file.parent) == ["model"]


@posix
def test_a_read_only_file_is_not_replaced(public_file):
    model = CCA().fit(X, Y)
    with acting_as(NOBODY) if os.geteuid() == 0 else nullcontext():
        model.save(public_file)
        earlier = public_file.read_bytes()
        public_file.chmod(0o444)
        with pytest.raises(PermissionError):
            CCA(1).fit(X, Y).save(public_file)
    assert public_file.read_bytes() == earlier


def sealed(body):
    return body + struct.pack("<Q", zlib.crc32(body))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda good: b"", "not an orkcca model"),
        (lambda good: b"\x80\x04a pickle" * 9, "not an orkcca model"),
        (lambda good: good[:12], "truncated"),
        (lambda good: good[:-1], "truncated"),
        (lambda good: good + b"\0", "bytes follow"),
        (lambda good: good[:300] + bytes([good[300] ^ 1]) + good[301:], "checksum"),
        (lambda good: good[:8] + struct.pack("<Q", 3) + good[16:], "version 3.*upgrade"),
        (lambda good: good[:16] + struct.pack("<Q", 2**50) + good[24:], "truncated"),
        # The length of the solver's name.
        (lambda good: sealed(good[:56] + struct.pack("<Q", 2**50) + good[64:-8]), "size exceeds"),
    ],
)
def test_bad_files(damage, message, path):
    CCA().fit(X, Y).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        orkcca.load(path)


def test_missing_places(path):
    with pytest.raises(FileNotFoundError, match="modèle"):
        orkcca.load(path)
    with pytest.raises(FileNotFoundError):
        CCA().fit(X, Y).save(path / "below")
    for call in (orkcca.load, CCA().fit(X, Y).save):
        with pytest.raises((IsADirectoryError, PermissionError)):
            call(path.parent)

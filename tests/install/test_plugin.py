"""Builds examples/plugin against the installation, and uses its estimator everywhere."""

import re
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.long

ROOT = Path(__file__).resolve().parents[2]
IRIS = ROOT / "data/iris.csv"
FIT = ["fit", "fuzzy_cmeans", IRIS, "-k", 3, "--json"]


@pytest.fixture(scope="module")
def plugin(juml, prefix, setting):
    folder = prefix.parent / "plugin"
    flags = f"-DCMAKE_C_FLAGS={setting('CMAKE_C_FLAGS')} -Wall -Wextra -Wmissing-prototypes -Werror"
    juml.run(["cmake", "-S", ROOT / "examples/plugin", "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", flags])
    juml.run(["cmake", "--build", folder, "--parallel", 2])
    return folder / "fuzzy_cmeans.so"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_is_short():
    assert len((ROOT / "examples/plugin/fuzzy_cmeans.c").read_text().splitlines()) < 150


def test_it_passes_the_conformance_suite(juml, plugin):
    result = juml.run([*juml.launcher, "-n", 2, plugin.with_name("conformance")])
    assert re.search(r"ok.*fuzzy_cmeans_conforms", result.stdout + result.stderr)


def test_the_command_fits_saves_and_predicts(juml, plugin):
    shutil.copy(plugin, "mine.so")
    juml(*FIT, "--plugin", "mine.so", "--tol", 1e-12, "--model", "model.h5", ranks=2)
    juml("--plugin=mine.so", "predict", "model.h5", IRIS, "--probabilities", "shares.npy")
    X, shares = np.loadtxt(IRIS, delimiter=",", skiprows=1, usecols=range(4)), np.load("shares.npy")
    with h5py.File("model.h5") as file:
        centres = file["cluster_centers"][:]
    nearness = 1 / ((X[:, None] - centres) ** 2).sum(-1)
    np.testing.assert_allclose(shares, nearness / nearness.sum(1, keepdims=True))
    np.testing.assert_allclose(centres, (shares**2).T @ X / (shares**2).sum(0)[:, None])
    assert "--fuzziness X" in juml("help", "fuzzy_cmeans", "--plugin", plugin).stdout


def test_the_command_searches_and_resumes(juml, plugin):
    search = juml("search", "fuzzy_cmeans", IRIS, "--grid", "k=2,5", "--plugin", plugin, "--json").json
    assert search["best_params"] == {"n_clusters": 2}
    words = [*FIT, "--plugin", plugin, "--checkpoint", "fit.h5"]
    assert juml(*words, "--time-limit", 1e-6, check=False).returncode == 3
    assert juml(*words, ranks=2).json["digest"] == juml(*FIT, "--plugin", plugin).json["digest"]


def test_a_model_never_loads_its_plugin(juml, plugin):
    for name in ("fuzzy_cmeans.so", "libfuzzy_cmeans.so", "fuzzy_cmeans"):
        shutil.copy(plugin, name)
    juml(*FIT, "--plugin", plugin, "--model", "model.h5")
    result = juml("info", "model.h5", check=False, env={"LD_DEBUG": "files"})
    assert result.returncode == 1
    assert "unknown estimator 'fuzzy_cmeans'; load its plug-in (--plugin)" in result.stderr
    assert "file=libjuml" in result.stderr
    assert not re.search("file=.*fuzzy", result.stderr)


def test_what_is_no_plugin_is_named(juml, plugin, libraries):
    shutil.copy(plugin, "copy.so")
    cases = {
        "cannot load the plug-in absent.so": ["absent.so"],
        "cannot load the plug-in": [IRIS],
        "is no juml plug-in": [libraries / "libjuml.so"],
        "another has that name": [plugin, "copy.so"],
    }
    for part, paths in cases.items():
        result = juml(*FIT, *(f"--plugin={path}" for path in paths), check=False)
        assert (result.returncode, part in result.stderr) == (1, True), result.stderr


PROGRAM = """
import inspect, multiprocessing, pickle, sys
import numpy as np
import juml

X = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1, usecols=range(4))
assert not hasattr(juml, "FuzzyCMeans")
juml.load_plugin(sys.argv[1])
assert inspect.signature(juml.FuzzyCMeans).parameters["fuzziness"].default == 2
assert "Near 1 it is k-means" in juml.FuzzyCMeans.__doc__
search = juml.GridSearchCV(juml.FuzzyCMeans(), {"n_clusters": [3, 7]}).fit(X, checkpoint="search.h5")
search.save("model.h5")
loaded = pickle.loads(pickle.dumps(juml.load("model.h5")))
assert (loaded.predict_proba(X).argmax(1) == search.labels_).all()
with multiprocessing.get_context("spawn").Pool(1) as pool:
    assert (pool.apply(loaded.predict, [X]) == search.labels_).all()
print(loaded.digest)
"""


def test_python_gets_a_class(juml, plugin, libraries):
    env = {"PYTHONPATH": ROOT / "python", "JUML_LIBRARY": libraries / "libjuml.so.0"}
    digest = juml.run([sys.executable, "-c", PROGRAM, plugin, IRIS], env=env).stdout.strip()
    assert digest == juml(*FIT, "--plugin", plugin).json["digest"]


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ('"tol"', '"save"', "name of a method"),
        ('"FuzzyCMeans"', '"Dataset"', "is taken"),
        ('"tol"', '"Tol"', "small letters"),
    ],
)
def test_names_that_would_clash_are_refused(juml, plugin, libraries, setting, old, new, part):
    Path("clash.c").write_text((ROOT / "examples/plugin/fuzzy_cmeans.c").read_text().replace(old, new))
    juml.run(
        [
            setting("MPI_C_COMPILER"),
            "-shared",
            "-fPIC",
            f"-I{ROOT}/include",
            "clash.c",
            f"-L{libraries}",
            "-ljuml",
            "-lm",
            "-o",
            "clash.so",
        ]
    )
    program = "import juml; juml.load_plugin('clash.so')"
    result = juml.run([sys.executable, "-c", program], env={"PYTHONPATH": ROOT / "python"}, check=False)
    assert re.search(f"FileError: in the plug-in clash.so, .*{part}", result.stderr)

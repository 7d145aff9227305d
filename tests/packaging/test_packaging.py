"""The three ways to install with pip, each used from an empty folder."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import laspy
import numpy as np
import pytest
import rasterio
from PIL import Image

pytestmark = pytest.mark.long

ROOT = Path(__file__).resolve().parents[2]
OUTSIDE = {"PYTHONPATH": None, "JUML_LIBRARY": None}

MAIN_JOB = """
import juml

X, y = juml.Dataset("train.csv.gz"), juml.Dataset("train.csv.gz", "cover")
forest = juml.RandomForestClassifier(5).fit(X, y)
forest.predict(X).save("cover.csv")
if juml.rank() == 0:
    print(forest.digest, juml.__file__)
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("packaging")


@pytest.fixture(scope="module")
def source(juml, work):
    """A repository of the working tree as it stands."""
    names = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: (ROOT / name).is_file(), names.splitlines()):
        (work / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, work / "source" / name)
    if (ROOT / ".laszip").exists():
        shutil.copytree(ROOT / ".laszip", work / "source/.laszip")
    git = ["git", "-C", work / "source", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        juml.run([*git, *words])
    return work / "source"


@pytest.fixture(scope="module")
def pip(juml, work):
    """The builds share a compiler cache. In CI it is that of the main build, whose flags they have."""
    cache = (juml.binary.parents[1] / "CMakeCache.txt").read_text()
    same = " -D".join(re.findall(r"^(?:CMAKE_C_COMPILER|JUML_WERROR):.*", cache, re.M))
    env = OUTSIDE | {
        "TMPDIR": work,
        "SKBUILD_BUILD_DIR": "build",
        "CMAKE_ARGS": f"-DJUML_CUDA=OFF -DCMAKE_C_COMPILER_LAUNCHER=ccache -D{same}",
        "PIP_COMPILE": "false",  # for the environments that pip builds in
        "CCACHE_DIR": os.environ.get("CCACHE_DIR", work / "cache"),
        "CCACHE_BASEDIR": work,
    }

    def run(*words, python=sys.executable, settings=None, **options):
        command = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", *words]
        return juml.run(command, env=env | (settings or {}), timeout=900, **options)

    return run


@pytest.fixture(scope="module")
def install(juml, pip, work):
    def run(name, target, **options):
        juml.run([sys.executable, "-m", "venv", "--without-pip", work / name])
        pip("install", "--no-compile", target, python=work / name / "bin/python", **options)
        return work / name

    return run


@pytest.fixture(scope="module")
def from_wheel(pip, install, source, work):
    pip("wheel", "--no-deps", "--wheel-dir", work / "wheels", source)
    shutil.rmtree(source / "build")
    (wheel,) = (work / "wheels").glob("juml-*-py3-none-linux_*.whl")
    return install("from_wheel", wheel)


@pytest.fixture(scope="module")
def from_folder(install, source):
    environment = install("from_folder", ".", cwd=source)
    shutil.rmtree(source / "build")
    return environment


@pytest.fixture(scope="module")
def from_git(install, source):
    return install("from_git", f"git+file://{source}")


@pytest.fixture(scope="module")
def beside_the_oracles(from_wheel, work):
    """Settings under which this Python, with its plots and peers, imports the installed package."""
    (work / "path").mkdir()
    (work / "path/juml").symlink_to(next(from_wheel.glob("lib/*/site-packages/juml")))
    return OUTSIDE | {"PYTHONPATH": work / "path", "MPLBACKEND": "agg"}


@pytest.mark.parametrize("way", ["from_wheel", "from_folder", "from_git"])
def test_the_main_job_runs_alone_and_on_three_ranks(juml, request, way):
    environment = request.getfixturevalue(way)
    shutil.copy(ROOT / "data/landsat-train.csv.gz", "train.csv.gz")
    fit = ["fit", "forest", "train.csv.gz", "--labels", "cover", "--n-estimators", 5, "--json"]
    digest = juml(*fit).json["digest"]
    bare = ["env", "-i", f"PATH={os.defpath}"]
    for launch in (bare, [*juml.launcher, "-n", 3]):
        assert juml.run([*launch, environment / "bin/juml", *fit], env=OUTSIDE).json["digest"] == digest
        found, file = juml.run(
            [*launch, environment / "bin/python", "-c", MAIN_JOB], env=OUTSIDE
        ).stdout.split()
        assert found == digest
        assert Path(file).is_relative_to(environment)
        assert len(Path("cover.csv").read_text().splitlines()) == 1 + 4435
        Path("cover.csv").unlink()


def test_missing_libraries_are_named_with_their_packages(pip, source):
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON -DCMAKE_DISABLE_FIND_PACKAGE_PNG=ON"
    result = pip("wheel", source, settings={"CMAKE_ARGS": hidden, "SKBUILD_BUILD_DIR": "failed"}, check=False)
    assert result.returncode != 0
    assert "sudo apt-get install libhdf5-openmpi-dev libpng-dev\n" in result.stderr


def test_the_stubs_serve_a_type_checker(juml, beside_the_oracles):
    Path("user.py").write_text(
        "import juml\n"
        "reveal_type(juml.KMeans(3, init='random').fit([[1.0]]).inertia_)\n"
        "reveal_type(juml.HPDBSCAN(eps=1).predict(juml.Dataset('a.h5')))\n"
        "juml.KMeans(n_cluster=3)\n"
        "juml.MLPClassifier(solver='lbfgs')\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "user.py"]
    lines = juml.run(mypy, env=beside_the_oracles, check=False).stdout.splitlines()
    parts = ['float"', 'Dataset"', 'keyword argument "n_cluster"', "lbfgs", "Found 2 errors in 1 file"]
    lines = [line for line in lines if "defined" not in line]
    assert all(part in line for part, line in zip(parts, lines, strict=True)), lines


def test_a_plugin_builds_against_the_package(juml, from_wheel):
    python = from_wheel / "bin/python"
    prefix = juml.run([python, "-c", "import juml; print(juml.PREFIX)"], env=OUTSIDE).stdout.strip()
    juml.run(["cmake", "-S", ROOT / "examples/plugin", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}"])
    juml.run(["cmake", "--build", "."])
    program = "import juml; juml.load_plugin('fuzzy_cmeans.so')\n"
    program += "print(juml.FuzzyCMeans(1).fit([[1], [2]]).cluster_centers_)"
    assert juml.run([python, "-c", program], env=OUTSIDE).stdout == "[[1.5]]\n"


def run_twins(juml, env, name, maker, read):
    """What an example writes on two ranks, and what its twin in scikit-learn writes."""
    ours, theirs = (ROOT / f"examples/python/{name}{ending}.py" for ending in ("", "_sklearn"))
    assert len(ours.read_text().splitlines()) <= len(theirs.read_text().splitlines())
    assert len(ast.unparse(ast.parse(ours.read_text()))) <= len(ast.unparse(ast.parse(theirs.read_text())))
    juml.run([sys.executable, ROOT / "examples" / maker[0], *maker[1:]])
    juml.run([*juml.launcher, "-n", 2, sys.executable, ours], env=env)
    (plot,) = Path().glob("*.png")
    assert len(np.unique(Image.open(plot))) > 10
    found = read()
    juml.run([sys.executable, theirs], env=env)
    return found, read()


def test_the_land_cover_example(juml, beside_the_oracles):
    def accuracy():
        with rasterio.open("cover.tif") as cover, rasterio.open("truth.tif") as truth:
            assert cover.transform == truth.transform
            return (cover.read() == truth.read())[truth.read() > 0].mean()

    ours, theirs = run_twins(juml, beside_the_oracles, "land_cover", ["make_scene.py"], accuracy)
    assert ours > max(theirs - 0.02, 0.85)


def test_the_point_cloud_example(juml, beside_the_oracles):
    def clusters():
        return np.concatenate([laspy.read(path).cluster for path in sorted(Path("segmented").iterdir())])

    np.testing.assert_array_equal(
        *run_twins(juml, beside_the_oracles, "point_cloud", ["make_town.py", "town"], clusters)
    )

"""The model file as h5py sees it, and what loading makes of edited ones."""

import shutil

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN

SAMPLES = np.array([[0, 5], [2, 7], [10, 1], [12, 2], [20, 9], [24, 4]], float)
LABELS = np.array([1, 1, 5, 5, 7, 7], "i2")


@pytest.fixture(scope="module")
def folder(juml, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    with h5py.File(folder / "in.h5", "w") as file:
        file.update(red=SAMPLES[:, 0], green=SAMPLES[:, 1], y=LABELS)
    fit = ("fit", "gnb", "in.h5:red,green", "--labels", "in.h5:y", "--scale", "standard")
    juml(*fit, "--model", "gnb.h5", cwd=folder)
    juml("fit", "kmeans", "in.h5:red,green", "-k", 2, "--model", "kmeans.h5", cwd=folder)
    dbscan = ("fit", "dbscan", "in.h5:red,green", "--eps", 3, "--min-samples", 2)
    juml(*dbscan, "--model", "dbscan.h5", cwd=folder, ranks=3)
    return folder


def test_layout(folder):
    with h5py.File(folder / "gnb.h5") as file:
        facts = [file.attrs[name] for name in ("format", "format_version", "estimator", "rows", "features")]
        assert facts == [b"juml model", 1, b"gnb", 6, 2]
        assert file["parameters/scale"][()] == b"standard"
        assert list(file["feature_names"]) == [b"red", b"green"]
        assert list(file["classes"]) == [1, 5, 7]
        assert dict(file["classes"].attrs) == {"form": b"numbers", "type": b"int16"}
        assert file["scaler"].attrs["estimator"] == b"standard_scaler"
        assert_allclose(file["scaler/mean"], SAMPLES.mean(0))
        scaled = (SAMPLES - SAMPLES.mean(0)) / SAMPLES.std(0)
        assert_allclose(file["theta"], scaled.reshape(3, 2, 2).mean(1))
        names = ["/"]
        file.visit(names.append)
        assert {h5py.h5g.get_objinfo(file[name].id).mtime for name in names} == {0}
    with h5py.File(folder / "kmeans.h5") as file:
        assert file["inertia"].shape == ()
        assert file["cluster_centers"].shape == (2, 2)
    with h5py.File(folder / "dbscan.h5") as file:
        expected = DBSCAN(eps=3, min_samples=2).fit(SAMPLES)
        assert_array_equal(file["components"][...], expected.components_, strict=True)
        assert_array_equal(file["core_sample_indices"][...], expected.core_sample_indices_, strict=True)
        assert_array_equal(file["component_labels"][...], np.array([0, 0, 1, 1], "i4"), strict=True)
        assert [file[name][()] for name in ("n_clusters", "n_core", "n_noise")] == [2, 4, 2]
        assert "labels" not in file


def test_case_16_a_replaced_model_predicts_in_a_new_process_what_the_fitted_one_did(juml, folder, tmp_path):
    data = f"{folder}/in.h5:red,green"
    model = shutil.copy(folder / "gnb.h5", tmp_path)
    juml(
        "fit", "kmeans", data, "-k", 3, "--model", model, "--force", "--output", tmp_path / "fit.h5", ranks=2
    )
    juml("predict", model, data, "--output", tmp_path / "predict.h5", ranks=3)
    with h5py.File(tmp_path / "fit.h5") as fitted, h5py.File(tmp_path / "predict.h5") as predicted:
        [name] = fitted
        assert len(set(fitted[name])) == 3
        assert_array_equal(predicted[name], fitted[name])


def attribute(name, value):
    return lambda file: file.attrs.create(name, value)


def dataset(name, **options):
    def edit(file):
        del file[name]
        file.create_dataset(name, **options)

    return edit


def stored_outside(file):
    raw = [(f"{file.filename}.raw", 0, 32)]
    dataset("cluster_centers", data=file["cluster_centers"][...], external=raw)(file)


def linked_outside(file):
    with h5py.File(f"{file.filename}.other", "w") as other:
        other["x"] = file.pop("cluster_centers")[...]
    file["cluster_centers"] = h5py.ExternalLink(f"{file.filename}.other", "x")


def absurdly_large(file):
    dataset("parameters/n_clusters", data=np.bytes_("1000000"))(file)
    file.attrs["features"] = 2**22
    del file["feature_names"]
    dataset("cluster_centers", shape=(10**6, 2**22), dtype="f8")(file)


@pytest.mark.parametrize(
    ("model", "edit", "cause"),
    [
        ("gnb", attribute("format_version", 2), "format version 2"),
        ("gnb", attribute("estimator", np.bytes_("oracle")), "unknown estimator 'oracle'"),
        ("gnb", attribute("features", 2**60), "damaged"),
        ("gnb", dataset("theta", data=np.zeros((3, 2))), "checksum"),
        ("gnb", dataset("feature_names", data=np.array([b"red", b"blue"])), "checksum"),
        ("gnb", dataset("theta", data=np.zeros((2, 3))), "'theta' is missing, or has the wrong"),
        ("gnb", dataset("theta", data=np.zeros((3, 2), "f4")), "'theta' is missing, or has the wrong"),
        ("gnb", lambda file: file.pop("scaler"), "'scaler' is missing"),
        ("kmeans", stored_outside, "'cluster_centers' is missing"),
        ("kmeans", linked_outside, "'cluster_centers' is missing"),
        ("kmeans", absurdly_large, "'cluster_centers' is missing"),
        ("dbscan", dataset("components", data=SAMPLES[[1, 0, 2, 3]]), "checksum"),
        ("dbscan", dataset("component_labels", data=np.array([0, 0, 1, 0], "i4")), "checksum"),
        ("dbscan", dataset("components", data=SAMPLES[:4], compression="gzip"), "'components' is missing"),
        ("dbscan", lambda file: file.pop("core_sample_indices"), "'core_sample_indices' is missing"),
    ],
)
def test_edited_models_are_refused(juml, folder, tmp_path, model, edit, cause):
    path = shutil.copy(folder / f"{model}.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        edit(file)
    result = juml("info", path, check=False)
    assert result.returncode == 1
    [message] = result.stderr.splitlines()
    assert cause in message


def test_a_model_cut_short_in_the_last_ranks_share_is_one_error(juml, folder, tmp_path):
    path = tmp_path / "cut.h5"
    with h5py.File(folder / "dbscan.h5") as file:
        end = file["components"].id.get_offset() + file["components"].nbytes
    path.write_bytes((folder / "dbscan.h5").read_bytes()[: end - 8])
    output = tmp_path / "out.csv"
    result = juml("predict", path, f"{folder}/in.h5:red,green", "--output", output, ranks=3, check=False)
    [message] = result.stderr.splitlines()
    assert (result.returncode, output.exists()) == (1, False)
    assert f"the model {path} is damaged" in message


def test_parameters_at_their_defaults_may_come_and_go(juml, folder, tmp_path):
    path = shutil.copy(folder / "kmeans.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        del file["parameters/max_iter"]
        file["parameters/novelty"] = np.bytes_("0")
    assert (
        juml("info", path, "--json").json["digest"]
        == juml("info", folder / "kmeans.h5", "--json").json["digest"]
    )

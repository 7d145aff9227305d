"""Programs written for a release keep working, and the files that it wrote open whole."""

import json
import platform
import shutil
from pathlib import Path

import interface
import pandas as pd
import pytest
import stored

HERE = Path(__file__).resolve().parent


def each(argument, pattern):
    paths = sorted(HERE.glob(f"[0-9]*/{pattern}"))
    assert paths
    return pytest.mark.parametrize(argument, paths, ids=lambda path: f"{path.parent.name}/{path.stem}")


def within(recorded, present):
    """`present`, less the keys that later versions have added."""
    if isinstance(recorded, dict):
        return {key: within(value, present[key]) for key, value in recorded.items()}
    return present


@pytest.mark.long
def test_every_recorded_name_means_what_it_did(juml):
    recorded = json.loads((HERE / "interface.json").read_text())
    assert interface.broken(recorded, interface.all_facts(juml.binary)) == []


def test_a_change_would_be_seen():
    recorded = {"gone": [], "changed": ["0: X", "1: y"], "grown": ["--a"]}
    present = {"changed": ["0: y", "1: y"], "grown": ["--a", "--b"], "new": []}
    assert interface.broken(recorded, present) == ["gone", "changed: 0: X"]


def test_each_estimator_has_a_stored_model(juml):
    assert set(interface.estimators(juml.binary)) <= {path.stem for path in HERE.glob("*/*.h5")}


@each("model", "*.h5")
def test_a_stored_model_is_whole_and_predicts_as_it_did(juml, model):
    recorded = json.loads(model.with_suffix(".json").read_text())
    assert within(recorded, juml("info", model, "--json").json) == recorded
    juml("predict", model, stored.samples_of(model.stem), "--output", "now.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(model.with_suffix(".csv")), rtol=1e-12)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="a checkpoint serves one kind of processor")
@each("checkpoint", "*.checkpoint")
def test_a_stored_checkpoint_goes_on_to_the_same_model(juml, checkpoint):
    shutil.copy(checkpoint, "copy")
    result = juml(*stored.MODELS[checkpoint.stem], "--checkpoint", "copy", "--json").json
    assert result["resumed_after"] > 0
    assert result["digest"] == json.loads(checkpoint.with_suffix(".json").read_text())["digest"]


@each("profile", "profile.json")
def test_a_stored_profile_chooses_as_it_did(juml, profile):
    rules = json.loads(profile.read_text())["rules"]
    check = ["--tuning", profile, "--largest", "64K", "--time-limit", 0.1, "--json"]
    gains = juml("tune", *check, ranks=2).json["gains"]
    for gain in gains:
        size = gain["bytes"]
        methods = [
            rule["method"]
            for rule in rules[gain["collective"]]
            if rule["bytes"][0] <= size <= (rule["bytes"][1] or size)
        ]
        assert gain["method"] == [*methods, "mpi"][0]
    assert {gain["method"] for gain in gains} != {"mpi"}

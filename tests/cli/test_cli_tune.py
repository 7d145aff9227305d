"""juml tune, and the profiles and rules that it writes."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import refused

HEAD = {"format": "juml tuning profile", "version": 1}


def save(path, **parts):
    Path(path).write_text(json.dumps({**HEAD, "rules": {}, **parts}))


@pytest.mark.usefixtures("open_mpi")
def test_tuning_writes_a_profile_rules_and_a_page(juml):
    outputs = ["--output", "p.json", "--export-ompi", "rules", "--report", "page.html"]
    report = juml("tune", "--time-limit", 1, "--largest", "64K", *outputs, "--json", ranks=4).json
    profile = json.loads(Path("p.json").read_text())
    assert profile.items() >= {**HEAD, "ranks": 4, "hosts": 1}.items()
    assert set(profile["links"]["host"]) == {"hockney", "loggp", "plogp"}
    assert [row["ranks"] for row in profile["learning"]["allreduce"]["measured"]] == [[2, 2], [3, 3], [4, 4]]
    checked = {gain["collective"] for gain in report["gains"]}
    assert checked | {"allreduce_begin", "broadcast_begin"} == set(profile["rules"])
    for gain in report["gains"]:
        rules = [rule for rule in profile["rules"][gain["collective"]] if rule["ranks"] == [4, 4]]
        matches = [
            rule for rule in rules if rule["bytes"][0] <= gain["bytes"] <= (rule["bytes"][1] or np.inf)
        ]
        assert [gain["method"]] == ([rule["method"] for rule in matches] or ["mpi"])
        assert gain["bytes"] not in profile["learning"][gain["collective"]]["measured"][-1]["bytes"]
    assert Path("page.html").read_text().count("<svg") == 10
    assert "ring" not in {rule["method"] for rule in profile["open_mpi"]["rules"]["allreduce"]}
    assert Path("rules").read_text().count("sizes of communicators") == 4


@pytest.mark.usefixtures("open_mpi")
def test_open_mpi_obeys_the_exported_rules(juml):
    rules = [
        {"ranks": [4, 4], "bytes": [0, 99_999], "method": "ring"},
        {"ranks": [3, 6], "bytes": [50, None], "method": "recursive_doubling"},
    ]
    save("p.json", ranks=4, mpi="<script>", open_mpi={"rules": {"allreduce": rules}})
    flags = ["--export-ompi", "rules", "--report", "page.html", "--largest", "1K", "--time-limit", 0.1]
    assert "written" in juml("tune", "--tuning", "p.json", *flags, ranks=2).stdout
    assert "<script>" not in Path("page.html").read_text()

    def sent(size):
        settings = {
            "coll_tuned_use_dynamic_rules": 1,
            "coll_tuned_dynamic_rules_filename": "rules",
            "pml": "ob1,monitoring",
            "pml_monitoring_enable": 2,
            "pml_monitoring_enable_output": 3,
            "pml_monitoring_filename": "traffic",
        }
        command = [*juml.launcher, "-n", 4, juml.binary.parents[1] / "tests/reducer", size]
        juml.run(command, env={f"OMPI_MCA_{name}": value for name, value in settings.items()})
        lines = re.findall(r"^I\t1\t(\d)\t(\d+) bytes", Path("traffic.1.prof").read_text(), re.M)
        return {int(to): round(int(count) / size, 1) for to, count in lines if int(count) > size / 10}

    assert sent(80_000) == {2: 1.5}
    assert sent(800_000) == {0: 1, 3: 1}


def test_no_method_changes_a_model(juml):
    fits = [["kmeans", "-k", 5], ["dbscan", "--eps", 30], ["tree", "--labels", "cover"]]
    methods = [
        ("ring", "scatter_ring", "grid_2d"),
        ("hierarchical_halving", "hierarchical_pipeline", "hypercube"),
        ("hierarchical_doubling", "clusters", "sparse"),
    ]
    for fit, (allreduce, broadcast, alltoall) in zip(fits, methods, strict=True):
        chosen = {
            "allreduce": allreduce,
            "broadcast": broadcast,
            "alltoall": alltoall,
            "sparse_alltoall": alltoall,
        }
        save("p.json", rules={name: [{"method": method, "segment": 1000}] for name, method in chosen.items()})
        command = ["fit", *fit, "data/landsat-test.csv.gz", "--json"]
        assert (
            juml(*command, ranks=5, env={"JUML_TUNING": "p.json"}).json["digest"]
            == juml(*command).json["digest"]
        )


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{"format": "juml tuning profile",\n"version": 1,,', "line 2"),
        ("[]", "that juml tune writes"),
        ({"version": 2}, "format version 2"),
        ({"rules": {"gather": []}}, "no collective 'gather'"),
        ({"rules": {"allreduce": [{"method": "mpi"}, {"method": "tree"}]}}, "rule 2 of allreduce"),
        ({"rules": {"broadcast": [{"method": "binary", "bytes": [9, 1]}]}}, "[least, most]"),
        ({"rules": {"broadcast": [{"method": "binary", "byte": [1, 9]}]}}, "byte"),
    ],
)
def test_a_faulty_profile_is_refused(juml, text, says):
    Path("p.json").write_text(text if isinstance(text, str) else json.dumps({**HEAD, **text}))
    refused(juml, "info", "data/iris.csv", "--tuning", "p.json", says=["p.json", says])


def test_the_flag_comes_before_the_variable_and_help_needs_neither(juml):
    absent = {"JUML_TUNING": "absent.json"}
    refused(juml, "info", "data/iris.csv", env=absent, ranks=2, says=["absent.json", "No such file"])
    Path("p.json").write_text(
        json.dumps({**HEAD, "rules": {}}, indent=1), encoding="utf-8-sig", newline="\r\n"
    )
    assert juml("info", "data/iris.csv", "--tuning", "p.json", "--json", env=absent).json["rows"] == 150
    assert "--export-ompi" in juml("help", "tune", env=absent).stdout
    os.mkfifo("pipe")
    refused(juml, "info", "data/iris.csv", "--tuning", "pipe", says="regular file")


def test_a_profile_from_a_smaller_job_gets_one_warning(juml):
    save("p.json", ranks=1)
    result = juml("info", "data/iris.csv", "--tuning", "p.json", ranks=2)
    assert result.stderr.count("and this job has 2") == 1


def test_mistakes_are_found_before_the_tuning(juml):
    save("p.json")
    refused(juml, "tune", status=2, says="mpirun -n")
    refused(juml, "tune", "--time-limit", "soon", status=2, says="--time-limit")
    refused(juml, "tune", "--output", "p.json", says="--force")
    refused(juml, "tune", "--tuning", "p.json", "--report", "./p.json", "--force", status=2, says="own file")
    refused(juml, "tune", "--tuning", "p.json", "--export-ompi", "rules", says="no rules for Open MPI")
    save("p.json", open_mpi={"rules": {"broadcast": []}})
    refused(juml, "tune", "--tuning", "p.json", "--export-ompi", "rules", says="bcast")

"""Bad input gives one message and a failure, alone and on several ranks, and changes no file."""

import os
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from cli_support import blobs, refused, write

X, Y = blobs(1, rows=100)
OUTPUTS = ("--model", "m.h5", "--output", "in.h5:new", "--force")


@pytest.fixture(autouse=True)
def inputs(juml, scratch_folder):
    write("in.h5", x=X, y=Y, short=Y[:99], narrow=X[:, :3])
    juml("fit", "kmeans", "in.h5:x", "--model", "m.h5")


def cut_in_half(source, target):
    whole = Path(source).read_bytes()
    Path(target).write_bytes(whole[: len(whole) // 2])


def on_a_small_disk(juml, blocks):
    """Like `juml`, but no rank can make a file of more than `blocks` times 512 bytes."""

    def run(*arguments, ranks, **options):
        launch = [*juml.launcher, "-n", ranks] if ranks > 1 else []
        script = f'ulimit -f {blocks} && exec "$0" "$@"'
        segment = {"OMPI_MCA_btl_sm_segment_size": 4 << 20}  # the limit also binds Open MPI 5's shared memory
        return juml.run([*launch, "sh", "-c", script, juml.binary, *arguments], env=segment, **options)

    return run


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("kmeans absent.h5:x", ["cannot open absent.h5: No such file"]),
        ("kmeans in.h5:z", ["no dataset 'z'", "narrow", "short"]),
        ("kmeans cut.h5:x", ["cut.h5", "truncated"]),
        ("kmeans cut.csv.gz", ["cut.csv.gz", "truncated"]),
        ("kmeans in.h5:x -k 101", ["101 clusters", "100 rows"]),
        ("gnb in.h5:x --labels short", ["100 rows", "in.h5:short has 99"]),
    ],
)
def test_fit(juml, words, says, ranks):
    cut_in_half("in.h5", "cut.h5")
    cut_in_half("data/landsat-test.csv.gz", "cut.csv.gz")
    refused(juml, "fit", *words.split(), *OUTPUTS, says=says, ranks=ranks)


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ("gnb --labels labels.csv", "there is no file labels.csv"),
        ("gnb --labels labels.csv:class", "cannot open labels.csv"),
        ("kmeans --init starts.csv", "there is no file starts.csv"),
    ],
)
def test_other_missing_files(juml, flags, says):
    refused(juml, "fit", *flags.split(), "in.h5:x", says=says)


@pytest.mark.parametrize(
    ("value", "ranks"), [(np.nan, 1), (np.nan, 2), (np.nan, 4), (np.nan, 7), (-np.inf, 3)]
)
def test_a_bad_value_on_the_last_rank(juml, value, ranks):
    x = X.copy()
    x[99, 1] = value
    write("bad.h5", x=x)
    says = ["NaN" if np.isnan(value) else "infinity", "row 99", "--missing skip"]
    refused(juml, "fit", "kmeans", "bad.h5", *OUTPUTS, says=says, ranks=ranks)


def test_predict_and_convert_refuse_a_bad_value_too(juml):
    write("bad.h5", x=np.where(np.arange(100)[:, None] == 42, np.nan, X))
    juml("fit", "minmax_scaler", "in.h5:x", "--model", "scaler.h5")
    for command in (["predict", "m.h5"], ["predict", "scaler.h5"], ["convert"]):
        refused(juml, *command, "bad.h5", "--output", "out.csv", says="row 42")


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_model_with_another_feature_count(juml, ranks):
    says = ["5 features", "in.h5:narrow has 3"]
    refused(juml, "predict", "m.h5", "in.h5:narrow", "--output", "out.h5", says=says, ranks=ranks)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("model", ["cut.h5", "reshaped.h5", "in.h5"])
def test_a_damaged_model(juml, model, ranks):
    cut_in_half("m.h5", "cut.h5")
    os.rename("m.h5", "reshaped.h5")
    with h5py.File("reshaped.h5", "r+") as file:
        del file["cluster_centers"]
        file["cluster_centers"] = np.zeros((2, 2))
    refused(juml, "predict", model, "in.h5:x", "--output", "out.h5", says=model, ranks=ranks)


def test_a_missing_output_folder(juml):
    says = "cannot write absent/out.h5: its folder does not exist"
    refused(juml, "fit", "kmeans", "in.h5:x", "--output", "absent/out.h5", says=says, ranks=4)


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("output", ["big.h5:new", "in.h5:y", "old.csv"])
def test_a_full_disk(juml, output, ranks):
    """MPI's own files need a few megabytes, so the disk holds 10 MB and the output is larger."""
    write("big.h5", x=np.arange(1_500_000, dtype="f4").reshape(-1, 5))
    Path("old.csv").write_text("kept\n")
    fit = ["fit", "standard_scaler", "big.h5:x", "--model", "m.h5", "--output", output, "--force"]
    says = f"cannot write {output.split(':')[0]}: File too large"
    refused(on_a_small_disk(juml, 20_000), *fit, says=says, ranks=ranks)


@pytest.mark.parametrize(("words", "status"), [("info absent.h5", 1), ("info --stak in.h5", 2)])
def test_every_rank_exits_with_the_same_status(juml, words, status):
    script = f'{shlex.quote(str(juml.binary))} {words}; echo "status $?"'
    result = juml.run([*juml.launcher, "-n", 4, "sh", "-c", script])
    assert result.stdout.splitlines() == [f"status {status}"] * 4
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_summary_that_cannot_be_printed(juml, redirection):
    result = juml.run(["sh", "-c", f'"$0" info m.h5 {redirection}', juml.binary], check=False)
    assert result.returncode == 1
    assert "cannot write to standard output" in result.stderr

"""What the test framework does when a test fails on one rank."""

import pytest


@pytest.fixture
def ranks(juml):
    return min(3, juml.most_ranks)


@pytest.fixture
def run(juml, ranks, tmp_path):
    def launch(*names, backends="cpu", **environment):
        program = juml.binary.parent.parent / "tests/failing"
        settings = {"JUML_TEST_SCRATCH": tmp_path, "JUML_TEST_BACKENDS": backends, **environment}
        return juml.run([*juml.launcher, "-n", ranks, program, *names], env=settings, check=False)

    return launch


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("assertion", "failing.c:16"),
        ("status", "gave JUML_ERROR_DATA instead of JUML_OK: too wet"),
        ("message", 'said "too wet", which lacks "dry"'),
        ("not_a_number", "is nan, not within inf of 1"),
        ("crash", "crashed"),
    ],
)
def test_one_failing_rank_is_named_and_ends_the_rest(run, ranks, name, reason):
    result = run(name)
    assert result.returncode != 0
    assert result.stderr.count("FAILED") == 1
    assert f"FAILED on rank {ranks - 1}: {name} [cpu]" in result.stderr
    assert reason in result.stderr
    assert "ok" not in result.stdout.split()


def test_patterns_choose_tests_and_one_rank_reports(run, tmp_path):
    result = run("pass*", "skipped")
    assert result.returncode == 0
    lines = [line.split()[:3] for line in result.stdout.splitlines()[:-1]]
    assert lines == [["skipped", "skipped", "[cpu]"], ["ok", "passing", "[cpu]"]]
    assert not list(tmp_path.iterdir())


def test_a_mistyped_name_fails_and_lists_the_tests(run):
    result = run("pasing")
    assert result.returncode != 0
    assert "  passing" in result.stdout


def test_a_required_back_end_cannot_be_skipped(run):
    result = run("passing", backends="cpu,cuda", CUDA_VISIBLE_DEVICES="")
    assert result.returncode != 0
    assert "cannot test on cuda" in result.stderr


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("depends_on_ranks", "flawed on float64: the model changed with the number of ranks"),
        ("misreports_a_fault", "flawed: the status does not match the fault when allocation"),
    ],
)
def test_a_flawed_algorithm_does_not_conform(run, name, reason):
    result = run(name)
    assert result.returncode != 0
    assert reason in result.stderr


def test_a_leak_fails_a_sanitized_program_and_no_other(juml, run):
    sanitized = b"__asan_init" in juml.binary.read_bytes()
    result = run("leak")
    assert (result.returncode != 0) == sanitized
    assert ("juml_estimator_create" in result.stderr) == sanitized

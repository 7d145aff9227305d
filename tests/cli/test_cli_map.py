"""juml map: its readers, its figures and the files that it writes."""

import re
import socket
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from cli_support import refused, write
from scipy import sparse

QUICK = ["--effort", "0.05", "--json"]


def random_traffic(ranks=12):
    random = np.random.default_rng(ranks)
    return random.integers(1, 1000, (ranks, ranks)) * (random.random((ranks, ranks)) < 0.25)


def on_mesh(traffic, placement, columns):
    places = np.array(np.divmod(placement, columns))
    return (traffic * np.abs(places[:, :, None] - places[:, None, :]).sum(0)).sum()


def test_a_network_alone_is_described(juml):
    text = juml("map", "--topology", "mesh:12x12").stdout
    facts = r"switches +0\n +links +264 *\n +diameter +22\n +mean distance +8\n +bisection +12 +\(exact\)"
    assert re.search(facts, text)
    found = juml("map", "--json", env={"JUML_TOPOLOGY": "otis:mesh:3x3"}).json
    assert (found["links"], found["diameter"], found["bisection_is_exact"]) == (144, 9, False)


def test_every_kind_of_matrix_gives_one_placement(juml):
    traffic = random_traffic()
    np.savetxt("t.csv", traffic, "%d", ",")
    np.save("t.npy", traffic.astype(np.float32))
    write("t.h5", other=[1], traffic=traffic)
    scipy.io.mmwrite("sparse.mtx", sparse.coo_array(traffic))
    scipy.io.mmwrite("dense.mtx", traffic.astype(float))
    first, *others = (
        juml("map", "--topology", "mesh:4x4", "--traffic", name, *QUICK, ranks=1 + (name == "t.npy")).json
        for name in ["t.csv", "t.npy", "t.h5:traffic", "sparse.mtx", "dense.mtx"]
    )
    assert len(set(first["placement"])) == 12
    assert first["hop_bytes"] == on_mesh(traffic, first["placement"], 4) < first["hop_bytes_before"]
    assert first["hop_bytes_before"] == on_mesh(traffic, np.arange(12), 4)
    assert all(other["placement"] == first["placement"] for other in others)


@pytest.mark.parametrize("header", ["", "0,1,2\n"])
def test_a_first_row_that_counts_is_a_header_only_if_the_rest_is_square(juml, header):
    Path("t.csv").write_text(header + "0,1,2\n1,0,1\n2,1,0\n")
    assert juml("map", "--topology", "mesh:3", "--traffic", "t.csv", *QUICK).json["bytes"] == 8


@pytest.mark.parametrize(
    "text",
    [
        "sender,r0,r1,r2\n0,0,5,0\n1,0,0,7\n2,1,0,0\n",
        "id;a;b;c\r\n1;0;5;0\r\n2;0;0;7\r\n3;1;0;0\r\n",
        ",0,1,2\n0,0,5,0\n1,0,0,7\n2,1,0,0\n",
    ],
)
def test_a_first_column_may_number_the_rows(juml, text):
    Path("t.csv").write_text(text)
    found = juml("map", "--topology", "mesh:3", "--traffic", "t.csv", *QUICK).json
    assert (found["bytes"], found["hop_bytes_before"]) == (13, 14)


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
def test_a_symmetric_matrix_counts_both_ways(juml, form):
    traffic = random_traffic() + random_traffic().T
    scipy.io.mmwrite("t.mtx", form(traffic), symmetry="symmetric")
    found = juml("map", "--topology", "mesh:3x4", "--traffic", "t.mtx", *QUICK).json
    assert found["hop_bytes_before"] == on_mesh(traffic, np.arange(12), 4)


def test_monitoring_files_count_each_byte_once(juml):
    Path("m.0.prof").write_text(
        "# POINT TO POINT\nE\t0\t1\t100 bytes\t1 msgs sent\t0,1\nI\t0\t2\t20 bytes\t1 msgs sent\n"
        "# OSC\nS\t0\t1\t3 bytes\t1 msgs sent\n# COLLECTIVES\nC\t0\t2\t20 bytes\t1 msgs sent\n"
        "D\tMPI_COMM_WORLD\tprocs: 0,1,2\nO2A\t0\t20 bytes\t1 msgs sent\n"
    )
    Path("m.1.prof").write_text("# POINT TO POINT\n# OSC\nR\t1\t0\t4000 bytes\t1 msgs sent\n")
    refused(juml, "map", "--topology", "mesh:3", "--traffic", "m", says="m.2.prof")
    Path("m.2.prof").write_text("# POINT TO POINT\n")
    Path("all.prof").write_text("".join(Path(f"m.{rank}.prof").read_text() for rank in range(3)))
    for name in ["m.1.prof", "all.prof"]:
        found = juml("map", "--topology", "mesh:3", "--traffic", name, *QUICK).json
        assert (found["bytes"], found["hop_bytes_before"], found["hop_bytes"]) == (4123, 4143, 4123)
        assert (found["busiest_links"][0]["bytes"], len(found["placement"])) == (4103, 3)


def monitor(prefix, ranks):
    """Each rank sends 10 bytes to the next."""
    world = ",".join(map(str, range(ranks)))
    for rank in range(ranks):
        Path(f"{prefix}.{rank}.prof").write_text(
            f"# POINT TO POINT\nE\t{rank}\t{(rank + 1) % ranks}\t10 bytes\t1 msgs sent\n"
            f"# COLLECTIVES\nD\tMPI_COMM_WORLD\tprocs: {world}\n"
        )


def test_monitoring_files_of_an_earlier_run_are_not_counted(juml):
    flags = ["map", "--topology", "mesh:4", "--traffic", "run.prof"]
    monitor("run.prof", 4)
    earlier = Path("run.prof.1.prof").read_text()
    monitor("run.prof", 2)
    assert juml(*flags, *QUICK).json["bytes"] == 20
    Path("run.prof.1.prof").write_text(earlier)
    refused(juml, *flags, says="run.prof.1.prof, line 4: it is from a run of 4 ranks")


def test_the_program_itself_is_not_its_traffic(juml):
    flags = ["map", "--topology", "mesh:3", "--traffic"]
    Path("stencil").write_bytes(b"\x7fELF\0")
    Path("stencil").chmod(0o755)
    assert juml(*flags, "stencil", *QUICK).json["bytes"] == 4
    refused(juml, *flags, "./stencil", says="there is no ./stencil.0.prof")
    monitor("stencil", 3)
    assert juml(*flags, "stencil", *QUICK).json["bytes"] == 30


def test_the_numbers_in_a_list_of_edges_are_no_host_names(juml):
    np.savetxt("net", [[10, 20], [20, 30]])
    flags = ["map", "--topology", "net", "--traffic", "ring:2", "--rankfile", "r", "--force"]
    refused(juml, *flags, "--hostfile", "h", status=2, says="--hostfile needs names")
    for hosts, names in [("30,20", ["+n0", "+n1"]), ("a,b@30,20", ["a", "b"])]:
        assert juml(*flags, "--hosts", hosts, *QUICK, threads=1).json["placement"] == [2, 1]
        assert Path("r").read_text() == "rank 0={} slot=0\nrank 1={} slot=0\n".format(*names)


def test_the_launchers_files_follow_the_placement(juml):
    Path("topology.conf").write_text(
        "SwitchName=s0 Nodes=dev[0-3]\nSwitchName=s1 Nodes=dev[4-7]\nSwitchName=top Switches=s[0-1]\n"
    )
    flags = ["--topology", "topology.conf", "--hosts", "dev[0,4,1]", "--cores", 2, "--traffic", "ring:4"]
    found = juml("map", *flags, "--rankfile", "ranks", "--hostfile", "hosts", *QUICK, threads=3).json
    assert sorted(found["hosts"]) == ["dev0", "dev0", "dev1", "dev1"]
    assert Path("hosts").read_text().split() == found["hosts"] == [f"dev{i}" for i in found["placement"]]
    assert Path("ranks").read_text().splitlines() == [
        f"rank {rank}={host} slot={'3-5' if host in found['hosts'][:rank] else '0-2'}"
        for rank, host in enumerate(found["hosts"])
    ]


def test_no_input_is_replaced(juml):
    Path("net").write_text("a b\n")
    flags = ["--topology", "edges:net", "--traffic", "ring", "--rankfile", "./net", "--force"]
    refused(juml, "map", *flags, status=2, says="which --topology reads")
    monitor("run", 2)
    recorded = Path("run.1.prof").read_text()
    for traffic in ["run", "run.0.prof", "run.*.prof"]:
        flags = ["--topology", "mesh:2", "--traffic", traffic, "--rankfile", "run.1.prof", "--force"]
        refused(juml, "map", *flags, status=2, says="the files that --traffic reads")
    assert Path("run.1.prof").read_text() == recorded


def test_the_page_draws_every_link_and_the_budget(juml):
    Path("net").write_text("<b> a\na c\nc d 2\n")
    flags = ["--traffic", "all-to-all", "--link-budget", 2, "--bandwidth", 8e-3, "--latency", 0.1]
    found = juml("map", "--topology", "net", *flags, "--report", "r.html", *QUICK).json
    assert (found["max_load"], found["link_budget"]["max_load"]) == (4, 2)
    assert found["time_bound"] == pytest.approx({"seconds": 4e-6, "bisection": 4e-6, "distance": 3e-7})
    page = Path("r.html").read_text()
    assert (page.count("<svg"), page.count("bytes a cable"), page.count("1 more</title>")) == (3, 9, 2)
    assert "<b>" not in page
    refused(juml, "map", "--topology", "net", *flags, "--rankfile", "r", says="'<b>' is no host name")


BANNER = "%%MatrixMarket matrix coordinate integer general\n"


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("t.csv", "0,1,2\n3,0,4\n", "t.csv: the matrix is not square: it has 2 rows and 3 columns"),
        ("t.csv", "0,1\n-3,0\n", "rank 1 sends -3 bytes to rank 0"),
        ("t.csv", "id,a,b\n0,0,5\n2,1,0\n", "a row is numbered 2 where 1 is due"),
        ("t.csv", '"src","1","2"\n0,5,0\n1,0,7\n', "a row is numbered 0 where 1 is due"),
        ("t.csv", '"0","2","1"\n0,0,5\n0,0,0\n0,7,0\n', "a column is numbered 2 where 1 is due"),
        ("t.csv", "rank,a\n0,0\n1,5\n", ["2 rows and 1 columns", "taken to number the rows"]),
        ("t.csv", "src,dst,bytes\n0,1,5\n1,2,7\n2,0,1\n", "must be Matrix Market"),
        ("t.mtx", BANNER.replace("general", "symmetric") + "2 2 2\n1 2 5\n2 1 5\n", "line 4: a symmetric"),
        ("t.mtx", BANNER + "% c\n2 3 0\n", "t.mtx, line 3: the matrix is not square"),
        ("t.mtx", BANNER + "2 2 2\n1 2 5\n0 1 5\n", "t.mtx, line 4: row 0, column 1 is outside"),
        ("t.mtx", BANNER + "2 2 2\n1 2 5\n", "line 3: it ends after 1 of 2 entries"),
        ("t.mtx", BANNER + "5 5 0\n", "more ranks than slots: 5 ranks, and 4 slots"),
    ],
)
def test_bad_traffic_is_refused(juml, name, text, says):
    Path(name).write_text(text)
    refused(juml, "map", "--topology", "mesh:2x2", "--traffic", name, "--rankfile", "r", says=says)


@pytest.mark.long
def test_it_goes_on_without_scotch(juml):
    flags = ["--topology", "mesh:4x4", "--traffic", "ring:15:shuffled", *QUICK]
    result = juml("map", *flags, env={"JUML_SCOTCH": "./absent.so"})
    assert "going on without recursive bisection" in result.stderr
    assert result.json["hop_bytes"] == 2 * 16


@pytest.mark.long
def test_open_mpi_gives_the_traffic_and_obeys_the_rankfile(juml):
    if not re.search(r"\(Open(RTE| MPI)\) 4", juml.run([*juml.launcher, "--version"]).stdout):
        pytest.skip("needs Open MPI 4")
    settings = {"pml": "ob1,monitoring", "pml_monitoring_enable": 2, "pml_monitoring_enable_output": 3}
    monitored = {f"OMPI_MCA_{name}": value for name, value in settings.items()}
    monitored["OMPI_MCA_pml_monitoring_filename"] = "run"
    juml("fit", "dbscan", "data/iris.csv", "--eps", 0.5, ranks=2, env=monitored)
    batch_job = {"SLURM_JOBID": 1, "SLURM_NODELIST": socket.gethostname(), "SLURM_TASKS_PER_NODE": 2}
    for network, setting in [("mesh:1", {}), ("mesh:2", {**batch_job, "OMPI_MCA_plm": "isolated"})]:
        flags = ["--topology", network, "--cores", 2, "--traffic", "run", "--rankfile", "ranks", "--force"]
        assert juml("map", *flags, "--json").json["bytes"] > 1000
        launch = [*juml.launcher, "-n", 2, "--rankfile", "ranks", "--use-hwthread-cpus"]
        setting["OMPI_MCA_hwloc_base_binding_policy"] = None
        bound = juml.run([*launch, "grep", "Cpus_allowed_list", "/proc/self/status"], env=setting)
        assert len(set(bound.stdout.splitlines())) == 2


@pytest.mark.long
def test_dbscan_gives_the_same_bytes_on_a_topology(juml):
    np.save("x.npy", np.random.default_rng(0).random((5000, 2)) ** 2)
    fit = ["fit", "dbscan", "x.npy", "--eps", 0.01, "--output"]
    juml(*fit, "plain.npy")
    juml(*fit, "mapped.npy", "--topology", "mesh:2x3", "--hosts", "0,5,1,4,2", ranks=5)
    assert Path("mapped.npy").read_bytes() == Path("plain.npy").read_bytes()
    refused(
        juml, *fit, "no.npy", ranks=2, env={"JUML_TOPOLOGY": "mesh:0"}, status=2, says="JUML_TOPOLOGY: a mesh"
    )

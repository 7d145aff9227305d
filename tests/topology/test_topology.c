#include "../scope.h"

#include "topology/topology.h"

static juml_topology *network(const char *description)
{
    juml_topology *topology = NULL;
    juml_assert_ok(juml_topology_create(description, &topology));
    return topology;
}

static juml_topology_facts facts_of(juml_topology *topology)
{
    juml_topology_facts facts = {.size = sizeof facts};
    juml_assert_ok(juml_topology_survey(topology, &facts));
    return facts;
}

static const char *file_with(const char *text)
{
    const char *path = juml_test_path("network");
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

/* --- Known values --- */

JUML_TEST(networks_have_their_published_values)
{
    static const struct {
        const char *description;
        int nodes, switches, links, diameter, bisection; /* the last is 0 where none is known */
    } known[] = {
        {"kns:4,2,1", 16, 8, 32, 4, 0},
        {"kns:4,3", 64, 48, 192, 6, 0},
        {"otis:mesh:2x2", 16, 0, 22, 5, 0},
        {"otis:mesh:3x3", 81, 0, 144, 9, 0},
        {"otis:mesh:4x4", 256, 0, 504, 13, 0},
        {"otis:hypercube:3", 64, 0, 124, 7, 0},
        {"mesh:4x4", 16, 0, 24, 6, 4},
        {"hypercube:4", 16, 0, 32, 4, 8},
        {"mesh:12x12", 144, 0, 264, 22, 12},
        {"torus:4x4x4", 64, 0, 192, 6, 32},
        {"fattree:4", 16, 20, 48, 6, 8},
        {"fattree:4,3", 64, 48, 192, 6, 32},
        {"fattree:2;8,8;1,2;1,1", 64, 10, 80, 4, 8},
        {"dragonfly:2,4,2", 72, 36, 72 + 9 * 6 + 36, 5, 0},
        {"mesh:1", 1, 0, 0, 0, 0},
    };
    for (int i = 0; i < JUML_LENGTH(known); i++) {
        juml_topology *topology = network(known[i].description);
        const juml_topology_facts facts = facts_of(topology);
        assert_int_equal(juml_topology_nodes(topology), known[i].nodes);
        assert_int_equal(juml_topology_switches(topology), known[i].switches);
        assert_int_equal(juml_topology_links(topology), known[i].links);
        assert_int_equal(facts.diameter, known[i].diameter);
        assert_true(!known[i].bisection || (facts.bisection == known[i].bisection && facts.is_exact));
        juml_topology_destroy(topology);
    }
}

/* --- Against brute force, from the links alone --- */

enum { MOST_VERTICES = 160, FAR = 1000 };

static void check_distances(const char *description)
{
    static int hops[MOST_VERTICES][MOST_VERTICES];
    juml_topology *topology = network(description);
    const int nodes = juml_topology_nodes(topology), vertices = nodes + juml_topology_switches(topology);
    assert_true(vertices <= MOST_VERTICES);
    for (int i = 0; i < vertices * vertices; i++)
        hops[i / vertices][i % vertices] = i / vertices == i % vertices ? 0 : FAR;
    juml_link_info link;
    for (int i = 0; (link = juml_topology_link(topology, i)).cables > 0; i++)
        hops[link.from][link.to] = hops[link.to][link.from] = 1;
    for (int via = 0; via < vertices; via++)
        for (int a = 0; a < vertices; a++)
            for (int b = 0; b < vertices; b++)
                hops[a][b] = (int)juml_min(hops[a][b], hops[a][via] + hops[via][b]);
    int64_t diameter = 0, total = 0;
    for (int i = 0, route[MOST_VERTICES]; i < nodes * nodes; i++) {
        const int from = i / nodes, to = i % nodes, length = hops[from][to];
        assert_int_equal(juml_topology_route(topology, from, to, route), length);
        assert_true(route[0] == from && route[length] == to);
        for (int step = 0; step < length; step++)
            assert_int_equal(hops[route[step]][route[step + 1]], 1);
        diameter = juml_max(diameter, length);
        total += length;
    }
    assert_int_equal(facts_of(topology).diameter, diameter);
    juml_assert_near(facts_of(topology).mean_distance, (double)total / nodes / (nodes - 1), 1e-12);
    juml_topology_destroy(topology);
}

JUML_TEST(distances_and_routes_are_the_shortest)
{
    const char *const *some = WORDS(
        "mesh:2", "mesh:7", "mesh:3x1x4x2", "torus:5x2x4", "ring:3", "hypercube:5", "fattree:5/1",
        "fattree:3x2x4", "fattree:3x1x2/2x3x1/1x2x1", "fattree:3x3/1x2", "kns:3,3", "kns:4,2,2", "kns:8,1,3",
        "dragonfly:5x3x2", "dragonfly:1x2x1", "dragonfly:3x4x1", "otis:mesh:2x3", "otis:ring:5",
        "otis:fattree:2x2", "otis:kns:2,2", "otis:dragonfly:3x1x2", "otis:otis:mesh:2", NULL);
    for (; *some; some++)
        check_distances(*some);
    check_distances(file_with("switches: s t\na s\nb s\nc t\nc s\nd t\ne d\nf e\ng e\n"));
}

static int64_t least_cut(const juml_topology *topology)
{
    const int nodes = topology->nodes;
    int64_t least = INT64_MAX;
    for (uint32_t set = 0; set < 1U << topology->graph.vertices; set++) {
        if (__builtin_popcount(set & ((1U << nodes) - 1)) != nodes / 2)
            continue;
        int64_t cut = 0;
        for (const juml_edge *link = topology->links.items;
             link < topology->links.items + topology->links.count; link++)
            cut += (set >> link->from ^ set >> link->to) & 1 ? (int64_t)link->weight : 0;
        least = juml_min(least, cut);
    }
    return least;
}

JUML_TEST(small_bisections_are_the_least)
{
    const char *const *some =
        WORDS("mesh:5", "mesh:3x3", "mesh:3x5", "mesh:3x4", "mesh:3x2x3", "torus:7", "torus:3x5", "torus:3x2",
              "torus:4x2x2", "torus:3x6", "fattree:3x3", "fattree:4x3/1x2", "fattree:2x4/1x1/3x1", "kns:3,2",
              "dragonfly:3x2x2", "otis:mesh:2x2", NULL);
    for (; *some; some++) {
        juml_topology *topology = network(*some);
        assert_int_equal(facts_of(topology).bisection, least_cut(topology));
        assert_true(facts_of(topology).is_exact);
        juml_topology_destroy(topology);
    }
}

/* --- Files and hosts --- */

static const char slurm[] =
    "# two racks\r\nSwitchName=top Switches=s[0-1] LinkSpeed=4\r\n"
    "switchname=s1 nodes=dev[8-10] # the second\r\nSwitchName=s0 \\\r\n  Nodes=dev[0-1,7],a[08-09]x\r\n";

JUML_TEST(slurm_files_name_their_hosts_in_natural_order)
{
    juml_topology *topology = network(file_with(slurm));
    const char *const *names =
        WORDS("a08x", "a09x", "dev0", "dev1", "dev7", "dev8", "dev9", "dev10", "s0", "s1", "top");
    for (int vertex = 0; vertex < 11; vertex++)
        assert_string_equal(juml_topology_name(topology, vertex), names[vertex]);
    assert_int_equal(juml_topology_distance(topology, 0, 4), 2);
    assert_int_equal(juml_topology_distance(topology, 4, 5), 4);
    juml_assert_ok(juml_topology_allocate(topology, "dev[10,0]", 2));
    juml_assert_fails(juml_topology_allocate(topology, "dev2", 1), JUML_ERROR_ARGUMENT, "dev2 is not among");
    juml_assert_fails(juml_topology_allocate(topology, "dev[0-1],dev1", 1), JUML_ERROR_ARGUMENT, "twice");
    assert_true(juml_topology_host(topology, 0) == 7 && juml_topology_host(topology, 1) == 2);
    assert_int_equal(juml_topology_host(topology, 2), -1);
    juml_topology_destroy(topology);

    topology = network(file_with("BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockSizes=2,4\n"));
    assert_true(juml_topology_switches(topology) == 3 && facts_of(topology).diameter == 4);
    juml_topology_destroy(topology);
    topology = network(file_with("RingName=r Nodes=n[1-6]"));
    assert_true(juml_topology_links(topology) == 6 && facts_of(topology).diameter == 3);
    juml_topology_destroy(topology);
}

JUML_TEST(files_are_read_as_tools_and_people_write_them)
{
    static const struct {
        const char *text;
        int nodes, switches, links;
    } files[] = {
        {"SwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-2]\nSwitchName=b Level=0 Nodes=n3\n"
         "SwitchName=c Level=0 Nodes=(null)\nSwitchName=top Level=1 Nodes=n[1-3] Switches=a,b,c\n",
         3, 4, 6},
        {"BlockName=a BlockIndex=0 Nodes=n1 BlockSize=1\nAggregatedBlock=a BlockIndex=1 Nodes=n1\n", 1, 2, 2},
        {"SwitchName=a Nodes=\"n1, n2\"\nSwitchName=b\xc2\xa0Nodes=n3;n4 Switches=a\n", 4, 2, 5},
        {"sep=;\nsource;target;weight\n1;2.0;2\n2.000e+00;3E+00;1\n", 3, 0, 2},
        {"a b\n# from C:\\nets\\\nb c\n", 3, 0, 2},
        {"\"from\";\"to\";\n;;\n\"a\"; b ;2\n,b,c,\nc\t\td\nd  e\t# last\n", 5, 0, 4},
    };
    for (int i = 0; i < JUML_LENGTH(files); i++) {
        juml_topology *topology = network(file_with(files[i].text));
        assert_int_equal(juml_topology_nodes(topology), files[i].nodes);
        assert_int_equal(juml_topology_switches(topology), files[i].switches);
        assert_int_equal(juml_topology_links(topology), files[i].links);
        juml_topology_destroy(topology);
    }
}

JUML_TEST(numbered_nodes_are_chosen_and_named)
{
    juml_topology *topology = network("mesh:4x4");
    juml_assert_ok(juml_topology_allocate(topology, "12-13,2", 1));
    assert_true(juml_topology_host(topology, 1) == 13 && !juml_topology_name(topology, 13));
    juml_assert_ok(juml_topology_allocate(topology, "r[1-2]n[1-2]", 1));
    assert_string_equal(juml_topology_name(topology, 2), "r2n1");
    juml_assert_ok(juml_topology_allocate(topology, "b,a@9,4", 1));
    assert_string_equal(juml_topology_name(topology, 4), "a");
    juml_assert_fails(juml_topology_allocate(topology, "16", 1), JUML_ERROR_ARGUMENT, "not among");
    juml_assert_fails(juml_topology_allocate(topology, "n[1-9],n[1-9]", 1), JUML_ERROR_ARGUMENT,
                      "n1 is listed twice");
    juml_assert_fails(juml_topology_allocate(topology, "n[0-16]", 1), JUML_ERROR_ARGUMENT, "17 hosts");
    juml_assert_fails(juml_topology_allocate(topology, "a@1-2", 1), JUML_ERROR_ARGUMENT, "1 names for 2");
    juml_topology_destroy(topology);
}

JUML_TEST(host_files_are_read_as_launchers_have_them)
{
    juml_topology *topology = network("mesh:4");
    const char *const *good = WORDS("x slots=4\n# y\nz\n", "x slots = 4 max-slots=8\r\nz\xc2\xa0\r\n",
                                    "x:4\nz:4", "x*4\nz*2\n", "\"x\";\n\"z\";\n", "NODELIST\nx, z\n", NULL);
    for (; *good; good++) {
        juml_assert_ok(juml_topology_allocate(topology, file_with(*good), 1));
        assert_string_equal(juml_topology_name(topology, 0), "x");
        assert_string_equal(juml_topology_name(topology, 1), "z");
        assert_int_equal(juml_topology_host(topology, 2), -1);
    }
    static const char *const bad[][2] = {
        {"a, b\nc 4\n", "line 2: '4' follows a host"},
        {"a slots=2, b slots=2\n", "line 1: 'b' follows a host"},
        {"rank 0=a slot=0\n", "line 1: '0=a' follows a host"},
        {"a\nb\n\na\n", "line 4: the host a is listed twice"},
        {"0-2\n1\n", "line 2: the host 1 is listed twice"},
        {"0-2\n4\n", "line 2: the host 4 is not among"},
    };
    for (int i = 0; i < JUML_LENGTH(bad); i++)
        juml_assert_fails(juml_topology_allocate(topology, file_with(bad[i][0]), 1), JUML_ERROR_FILE,
                          bad[i][1]);
    juml_assert_fails(juml_topology_allocate(topology, "absent.txt", 1), JUML_ERROR_FILE, "cannot open");
    juml_topology_destroy(topology);
}

JUML_TEST(bad_files_are_refused_with_cause_and_line)
{
    static const char *const bad[][2] = {
        {"a b\n\nc d\n", "line 3: the network is disconnected: no way leads from c to b"},
        {"My network\na b\nb c\n", "line 1: the network is disconnected: no way leads from My"},
        {"n1,sw 1\nn2,sw 2\n", "line 1: a name has a space"},
        {"n1 \"sw 1\"\n", "line 1: a name has a space"},
        {"a,b\nb,,2\n", "line 2: a cell is empty"},
        {"from,to,latency\na,b,30\n", "line 1: a third column counts cables"},
        {"a b 1 2\n", "line 1: it has too many words"},
        {"My cluster\nSwitchName=a Nodes=n1\n", "line 2: it is Slurm's, but line 1 is not"},
        {"a b\nc\n", "line 2: it has one word"},
        {"a b\rb c 0.5\r", "line 2: the cables"},
        {"# nothing\n", "has no nodes"},
        {"SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2\n", "line 2: the network is disconnected"},
        {"SwitchName=a \\\nNodes=n1\nSwitchName=b Switches=a,c\n", "line 3: c is among Switches="},
        {"SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2\n", "line 2: a is defined a second time"},
        {"SwitchName=a Nodes=n[3-1]", "line 1: 'n[3-1]' needs numbers or rising ranges"},
        {"SwitchName=a Nodes=n[1-3", "line 1: 'n[1-3' has a bracket"},
        {"SwitchName=a Nodes=n[0-999999999]", "line 1: 'n[0-999999999]' names too many"},
        {"SwitchName=a Node=n1", "line 1: 'Node' is none of"},
        {"SwitchName= Nodes=n1", "line 1: SwitchName has no value"},
        {"SwitchName=a", "line 1: a has neither"},
        {"Nodes=n1", "line 1: it has no SwitchName"},
    };
    juml_topology *topology = NULL;
    for (int i = 0; i < JUML_LENGTH(bad); i++)
        juml_assert_fails(juml_topology_create(file_with(bad[i][0]), &topology), JUML_ERROR_FILE, bad[i][1]);
}

JUML_TEST(bad_descriptions_are_refused_at_once)
{
    static const char *const bad[][2] = {
        {"mesh", "sides"},
        {"mesh:4x0", "sides"},
        {"torus:4x", "sides"},
        {"mesh:-4", "sides"},
        {"mesh:99999999999x99999999999", "262144 nodes"},
        {"hypercube:9999", "262144 nodes"},
        {"fattree:5", "even"},
        {"fattree:2;4;1", "fat tree"},
        {"fattree:2x2/99999x99999", "links"},
        {"kns:6,2,2", "power 2"},
        {"dragonfly:9x4", "groups"},
        {"otis:mesh:20x20", "128 nodes"},
        {"tours:4x4", "did you mean 'torus'"},
        {"", "no file"},
    };
    juml_topology *topology = NULL;
    for (int i = 0; i < JUML_LENGTH(bad); i++)
        juml_assert_fails(juml_topology_create(bad[i][0], &topology), JUML_ERROR_ARGUMENT, bad[i][1]);
}

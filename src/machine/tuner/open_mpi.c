#include "machine/tuner/open_mpi.h"

#include "base/integers.h"

#include <stdio.h>
#include <string.h>

typedef struct algorithm {
    const char *name;
    int number;
    juml_scheme like;
    int64_t segments[3]; /* besides the whole vector */
    bool must_commute;
} algorithm;

enum { SHORT = 8 << 10, MEDIUM = 64 << 10, LONG = 512 << 10 };

/* Those for two ranks only are left out, since they fail on any other number. */
static const algorithm allgathers[] = {{.name = "linear", 1, JUML_BY_SPARSE},
                                       {.name = "bruck", 2, JUML_BY_HYPERCUBE},
                                       {.name = "recursive_doubling", 3, JUML_BY_HYPERCUBE},
                                       {.name = "ring", 4, JUML_BY_DIRECT},
                                       {.name = "neighbor", 5, JUML_BY_DIRECT},
                                       {0}};
static const algorithm allreduces[] = {{.name = "basic_linear", 1, JUML_BY_DOUBLING},
                                       {.name = "nonoverlapping", 2, JUML_BY_DOUBLING},
                                       {.name = "recursive_doubling", 3, JUML_BY_DOUBLING},
                                       {.name = "ring", 4, JUML_BY_RING, .must_commute = true},
                                       {.name = "segmented_ring", 5, JUML_BY_RING, {MEDIUM, LONG}, true},
                                       {.name = "rabenseifner", 6, JUML_BY_HALVING},
                                       {0}};
static const algorithm alltoalls[] = {{.name = "linear", 1, JUML_BY_SPARSE},
                                      {.name = "pairwise", 2, JUML_BY_DIRECT},
                                      {.name = "modified_bruck", 3, JUML_BY_HYPERCUBE},
                                      {.name = "linear_sync", 4, JUML_BY_SPARSE},
                                      {0}};
static const algorithm bcasts[] = {{.name = "basic_linear", 1, JUML_BY_CHAIN},
                                   {.name = "pipeline", 3, JUML_BY_CHAIN, {SHORT, MEDIUM, LONG}},
                                   {.name = "split_binary_tree", 4, JUML_BY_BINARY, {SHORT, MEDIUM}},
                                   {.name = "binary_tree", 5, JUML_BY_BINARY, {SHORT, MEDIUM}},
                                   {.name = "binomial", 6, JUML_BY_BINOMIAL, {MEDIUM}},
                                   {.name = "knomial", 7, JUML_BY_BINOMIAL},
                                   {.name = "scatter_allgather", 8, JUML_BY_SCATTER_DOUBLING},
                                   {.name = "scatter_allgather_ring", 9, JUML_BY_SCATTER_RING},
                                   {0}};

static const struct {
    const char *name;
    juml_collective like;
    juml_ompi_collective number;
    const algorithm *algorithms;
} collectives[JUML_OMPI_CONTESTS] = {
    {"allgather", JUML_ALLTOALL, JUML_OMPI_ALLGATHER, allgathers},
    {"allreduce", JUML_ALLREDUCE, JUML_OMPI_ALLREDUCE, allreduces},
    {"alltoall", JUML_ALLTOALL, JUML_OMPI_ALLTOALL, alltoalls},
    {"bcast", JUML_BROADCAST, JUML_OMPI_BCAST, bcasts},
};

void juml_ompi_contest(int index, bool all_commute, juml_contest *contest)
{
    *contest =
        (juml_contest){collectives[index].name, collectives[index].like, collectives[index].number, 1, 0,
                       {{.name = "default"}}};
    for (const algorithm *each = collectives[index].algorithms; each->name; each++)
        for (int i = -1; i < JUML_LENGTH(each->segments) && (all_commute || !each->must_commute); i++)
            if (i < 0 || each->segments[i] > 0)
                contest->candidates[contest->count++] = (juml_entrant){
                    each->name, {each->number, i < 0 ? 0 : each->segments[i]}, {.scheme = each->like}, false};
}

#if defined(OPEN_MPI) && !defined(JUML_SIMULATED)

/* Reads a control variable into `value`, or writes it from there. */
static juml_status control(const char *name, bool writes, void *value, int most_items)
{
    int index = 0, items = 0;
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    int code = MPI_T_cvar_get_index(name, &index);
    if (code == MPI_SUCCESS &&
        (code = MPI_T_cvar_handle_alloc(index, NULL, &handle, &items)) == MPI_SUCCESS) {
        code = items > most_items ? MPI_ERR_TRUNCATE
               : writes           ? MPI_T_cvar_write(handle, value)
                                  : MPI_T_cvar_read(handle, value);
        MPI_T_cvar_handle_free(&handle);
    }
    return code == MPI_SUCCESS ? JUML_OK
                               : juml_fail(JUML_ERROR_DATA, "this Open MPI does not let juml %s %s",
                                           writes ? "set" : "read", name);
}

static juml_status check_settings(void)
{
    char file[4096] = "";
    int64_t is_dynamic = 0; /* a bool or an int, by version */
    JUML_TRY(control("coll_tuned_use_dynamic_rules", false, &is_dynamic, 1));
    JUML_TRY(control("coll_tuned_dynamic_rules_filename", false, file, sizeof file - 1));
    if (!is_dynamic)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "to time Open MPI's algorithms, start it with --mca coll_tuned_use_dynamic_rules 1");
    if (*file)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "Open MPI follows the rules in %.200s, and so cannot try its other algorithms; "
                         "start it without coll_tuned_dynamic_rules_filename",
                         file);
    return JUML_OK;
}

juml_status juml_ompi_begin(void)
{
    if (MPI_T_init_thread(MPI_THREAD_SERIALIZED, &(int){0}) != MPI_SUCCESS)
        return juml_fail(JUML_ERROR_DATA, "Open MPI's tool interface did not start");
    const juml_status status = check_settings();
    if (status != JUML_OK)
        juml_ompi_end();
    return status;
}

void juml_ompi_end(void)
{
    MPI_T_finalize();
}

#else

static juml_status control(const char *name, bool writes, void *value, int most_items)
{
    (void)name, (void)writes, (void)value, (void)most_items;
    return juml_ompi_begin();
}

juml_status juml_ompi_begin(void)
{
    return juml_fail(JUML_ERROR_ARGUMENT,
                     "rules for Open MPI can be measured only by a juml that was built with it");
}

void juml_ompi_end(void)
{
}

#endif

/* The algorithm's number and its segment. */
static juml_status control_choice(const juml_contest *contest, bool writes, int choice[2])
{
    char name[80];
    for (int i = 0; i < 2; i++) {
        (void)snprintf(name, sizeof name, "coll_tuned_%s_algorithm%s", contest->name,
                       i ? "_segmentsize" : "");
        JUML_TRY(control(name, writes, &choice[i], 1));
    }
    return JUML_OK;
}

juml_status juml_ompi_open_comms(const juml_contest *contest, const juml_comm *comm, MPI_Comm *comms)
{
    for (int i = 0; i < contest->count; i++)
        comms[i] = MPI_COMM_NULL;
    int before[2] = {0};
    JUML_TRY(juml_comm_agree(comm, control_choice(contest, false, before)));
    juml_status status = JUML_OK;
    for (int i = 0; i < contest->count && status == JUML_OK; i++) {
        const juml_variant *variant = &contest->candidates[i].variant;
        status = juml_comm_agree(
            comm, control_choice(contest, true, (int[]){variant->method, (int)variant->segment}));
        if (status == JUML_OK)
            status = juml_mpi_check(MPI_Comm_dup(comm->mpi, &comms[i]));
    }
    const juml_status restored = control_choice(contest, true, before);
    return juml_comm_agree(comm, status == JUML_OK ? restored : status);
}

void juml_ompi_close_comms(const juml_contest *contest, MPI_Comm *comms)
{
    for (int i = 0; i < contest->count; i++)
        if (comms[i] != MPI_COMM_NULL)
            MPI_Comm_free(&comms[i]);
}

#include "comm/seating.h"

#include "base/memory.h"
#include "comm/state.h"

#include <stdio.h>
#include <string.h>

typedef struct seat {
    juml_group group;
    char host[56];
    int host_leader; /* tells hosts of one name apart */
    int rank;
} seat;

juml_status juml_group_parse(const char *text, size_t length, juml_group *group)
{
    int switches = 1;
    for (size_t i = 0; i < length; i++)
        switches += text[i] == '.';
    if (length >= sizeof group->switches || switches > JUML_MOST_SWITCHES)
        return juml_fail(JUML_ERROR_ARGUMENT, "the group '%.60s' has more than %d switches or %zu characters",
                         text, JUML_MOST_SWITCHES, sizeof group->switches - 1);
    *group = (juml_group){.is_given = true};
    memcpy(group->switches, text, length);
    return JUML_OK;
}

static juml_status find_group(const juml_comm *comm, juml_group *group)
{
    const char *own = getenv("JUML_GROUP"), *slurm = getenv("SLURM_TOPOLOGY_ADDR");
    *group = comm->state->group;
    if (!group->is_given && own)
        return juml_group_parse(own, strlen(own), group);
    if (!group->is_given && slurm && strchr(slurm, '.'))
        return juml_group_parse(slurm, (size_t)(strrchr(slurm, '.') - slurm), group);
    return JUML_OK;
}

static juml_status find_seat(const juml_comm *comm, seat *own)
{
    MPI_Comm host = MPI_COMM_NULL;
    own->rank = own->host_leader = comm->rank;
    JUML_TRY(juml_mpi_check(MPI_Comm_split_type(comm->mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host)));
    const int code = MPI_Bcast(&own->host_leader, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);
    JUML_TRY(juml_mpi_check(code));
    char name[MPI_MAX_PROCESSOR_NAME] = "";
    JUML_TRY(juml_mpi_check(MPI_Get_processor_name(name, &(int){0})));
    memcpy(own->host, name, sizeof own->host - 1);
    return find_group(comm, &own->group);
}

/* Copies the name of the switch at a depth, which is empty past the last. */
static void name_switch(const seat *of, int depth, char *name)
{
    const char *rest = of->group.switches;
    for (; depth > 0 && *rest; depth--)
        rest = strchr(rest, '.') ? strchr(rest, '.') + 1 : "";
    const size_t length = strcspn(rest, ".");
    memcpy(name, rest, length);
    name[length] = '\0';
}

/* Compares the first `depth` of: the switches, the host, the rank. Numbers in names count, so n9 precedes
 * n10. */
static int compare_to_depth(const seat *a, const seat *b, int depth)
{
    const bool is_one_group = strcmp(a->group.switches, b->group.switches) == 0;
    for (int i = 0; i < depth && i < JUML_MOST_SWITCHES && !is_one_group; i++) {
        char first[sizeof a->group.switches], second[sizeof first];
        name_switch(a, i, first);
        name_switch(b, i, second);
        if (strcmp(first, second) != 0)
            return strverscmp(first, second);
    }
    if (depth <= JUML_MOST_SWITCHES)
        return 0;
    if (a->host_leader != b->host_leader)
        return strcmp(a->host, b->host) != 0 ? strverscmp(a->host, b->host) : a->host_leader - b->host_leader;
    return depth > JUML_MOST_SWITCHES + 1 ? a->rank - b->rank : 0;
}

static int compare_seats(const void *a, const void *b)
{
    return compare_to_depth(a, b, JUML_MOST_SWITCHES + 2);
}

/* Groups the members of the top level so far. Above the hosts, a level that joins none is left out. */
static juml_status add_level(juml_seating *seating, const seat *seats, int ranks, int depth)
{
    const int below = seating->count - 1, members = below < 0 ? ranks : seating->levels[below].groups;
    juml_tier level = {.fewest = members};
    JUML_TRY(JUML_NEW(level.starts, members + 1));
    const seat *previous = NULL;
    for (int member = 0; member < members; member++) {
        const seat *first = &seats[seating->places[juml_seating_rank(seating, below, member, NULL)]];
        if (!previous || compare_to_depth(previous, first, depth) != 0)
            level.starts[level.groups++] = member;
        previous = first;
    }
    level.starts[level.groups] = members;
    for (int group = 0; group < level.groups; group++)
        if (level.starts[group + 1] - level.starts[group] < level.fewest)
            level.fewest = level.starts[group + 1] - level.starts[group];
    if (below < 0 || level.groups < members)
        seating->levels[seating->count++] = level;
    else
        free(level.starts);
    return JUML_OK;
}

static juml_status arrange(const juml_comm *comm, const seat *own, seat **seats, juml_seating *seating)
{
    JUML_TRY(JUML_NEW(*seats, comm->size));
    JUML_TRY(JUML_NEW(seating->order, comm->size));
    JUML_TRY(JUML_NEW(seating->places, comm->size));
    JUML_TRY(juml_comm_allgather(comm, own, sizeof *own, *seats));
    qsort(*seats, (size_t)comm->size, sizeof **seats, compare_seats);
    for (int place = 0; place < comm->size; place++) {
        seating->order[place] = (*seats)[place].rank;
        seating->places[(*seats)[place].rank] = place;
    }
    for (int depth = JUML_MOST_SWITCHES + 1; depth >= 0; depth--)
        JUML_TRY(add_level(seating, *seats, comm->size, depth));
    return JUML_OK;
}

juml_status juml_comm_seating(const juml_comm *comm, const juml_seating **seating)
{
    juml_seating *kept = &comm->state->seating;
    *seating = kept;
    if (kept->count > 0)
        return JUML_OK;
    JUML_TRY(juml_comm_agree(comm, JUML_OK));
    seat own = {0}, *seats = NULL;
    juml_status status = find_seat(comm, &own);
    if (status == JUML_OK)
        status = arrange(comm, &own, &seats, kept);
    free(seats);
    status = juml_comm_agree(comm, status);
    if (status != JUML_OK)
        juml_seating_free(kept);
    return status;
}

void juml_seating_free(juml_seating *seating)
{
    for (int level = 0; level < seating->count; level++)
        free(seating->levels[level].starts);
    free(seating->order);
    free(seating->places);
    *seating = (juml_seating){0};
}

int juml_seating_group(const juml_seating *seating, int level, int rank)
{
    int member = seating->places[rank];
    for (int l = 0; l <= level; l++) {
        int group = 0;
        for (int left = seating->levels[l].groups; left > 1; left -= left / 2)
            group += seating->levels[l].starts[group + left / 2] <= member ? left / 2 : 0;
        member = group;
    }
    return member;
}

int juml_seating_rank(const juml_seating *seating, int level, int group, const int *path)
{
    for (; level >= 0; level--)
        group = seating->levels[level].starts[group] + (path ? path[level] : 0);
    return seating->order[group];
}

#include "comm/platform.h"

#include "base/integers.h"
#include "comm/seating.h"

#include <stdio.h>
#include <string.h>

#define ADVICE "; results stay right, but run juml tune again for the best speed"

juml_make juml_make_from(const char *text, const char *ends)
{
    juml_make make = {""};
    size_t used = 0;
    for (; *text && !strchr(ends, *text) && used + 1 < sizeof make.name; text++)
        if (*text > ' ' && *text <= '~')
            make.name[used++] = *text;
        else if (used > 0 && make.name[used - 1] != ' ')
            make.name[used++] = ' ';
    if (used > 0 && make.name[used - 1] == ' ')
        make.name[used - 1] = '\0';
    return make;
}

juml_make juml_make_of_mpi(void)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    MPI_Get_library_version(library, &(int){0});
    return juml_make_from(library, ",\n");
}

static juml_make make_of_processor(void)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256] = "";
    const char *colon = NULL;
    while (file && !colon && fgets(line, sizeof line, file))
        colon = strstr(line, "model name") == line ? strchr(line, ':') : NULL;
    if (file)
        (void)fclose(file);
    return juml_make_from(colon ? colon + 1 : "", "\n");
}

juml_status juml_platform_find(const juml_comm *comm, juml_platform *platform)
{
    const juml_seating *seating = NULL;
    JUML_TRY(juml_comm_seating(comm, &seating));
    const juml_tier *hosts = &seating->levels[0];
    int fullest = 0, changes = 0;
    for (int host = 0; host < hosts->groups; host++)
        fullest = (int)juml_max(fullest, hosts->starts[host + 1] - hosts->starts[host]);
    for (int rank = 1; rank < comm->size; rank++)
        changes += juml_seating_group(seating, 0, rank) != juml_seating_group(seating, 0, rank - 1);
    *platform = (juml_platform){juml_make_of_mpi(), make_of_processor(), comm->size, fullest,
                                juml_make_from(changes < hosts->groups ? "blocks" : "scattered", "")};
    return JUML_OK;
}

static bool differ(const juml_make *a, const juml_make *b)
{
    return *a->name && *b->name && strcmp(a->name, b->name) != 0;
}

/* The tuner times a smaller job on its first ranks, which fill one host after another. */
juml_misfit juml_platform_compare(const juml_platform *tuned, const juml_platform *job)
{
    juml_misfit misfit = {""};
    if (tuned->ranks > 0 && job->ranks > tuned->ranks)
        (void)snprintf(misfit.text, sizeof misfit.text,
                       "the tuning profile was made on %d ranks, and this job has %d" ADVICE, tuned->ranks,
                       job->ranks);
    else if (differ(&tuned->mpi, &job->mpi))
        (void)snprintf(misfit.text, sizeof misfit.text,
                       "the tuning profile was made with %s, and this job has %s" ADVICE, tuned->mpi.name,
                       job->mpi.name);
    else if (differ(&tuned->processor, &job->processor))
        (void)snprintf(misfit.text, sizeof misfit.text,
                       "the tuning profile was made on %s, and this job has %s" ADVICE, tuned->processor.name,
                       job->processor.name);
    else if (tuned->ranks_per_host > 0 && job->ranks_per_host != juml_min(tuned->ranks_per_host, job->ranks))
        (void)snprintf(
            misfit.text, sizeof misfit.text,
            "the tuning profile was made with %d of its ranks on a host, and this job has %d" ADVICE,
            tuned->ranks_per_host, job->ranks_per_host);
    else if (differ(&tuned->placement, &job->placement) && strcmp(job->placement.name, "blocks") != 0)
        (void)snprintf(misfit.text, sizeof misfit.text,
                       "the tuning profile was made with consecutive ranks on each host, and this job's are "
                       "scattered" ADVICE);
    return misfit;
}

/* add_members() on threads. Each takes an equal stretch of all the members. Where a stretch begins inside a
 * census, that part is made apart and added afterwards. */
#include "backend/cpu/cpu.h"

#include "base/integers.h"

enum { MEMBERS_PER_THREAD = 4096 };

static int64_t cells_of(const juml_binning *job, const juml_census *census)
{
    return census->features * job->form.bins * job->form.channels;
}

/* Gives the census that was begun by another thread, or NULL. */
static const juml_census *add_stretch(const juml_binning *job, int64_t first, int64_t end, int64_t *spare)
{
    const juml_census *begun = NULL;
    for (const juml_census *census = job->censuses; end > 0; first -= census->count, end -= census++->count) {
        juml_census part = *census;
        part.first += juml_max(first, 0);
        part.count = juml_min(end, census->count) - juml_max(first, 0);
        if (part.count <= 0)
            continue;
        if (first > 0) {
            begun = census;
            memset(spare, 0, (size_t)cells_of(job, census) * sizeof *spare);
        }
        juml_add_census(&job->form, job->records->host, job->members, job->features, &part,
                        first > 0 ? spare : job->cells + census->cells);
    }
    return begun;
}

juml_status juml_cpu_add_members(juml_device *device, const juml_binning *job)
{
    int64_t members = 0, largest = 0;
    for (int64_t i = 0; i < job->census_count; i++) {
        members += job->censuses[i].count;
        largest = juml_max(largest, cells_of(job, &job->censuses[i]));
    }
    const int threads = (int)juml_min(device->threads, members / MEMBERS_PER_THREAD + 1);
    const int64_t size =
        juml_round_up((largest + 1) * (int64_t)sizeof(int64_t), 64); /* cells, and where they belong */
    char *memory = NULL;
    JUML_TRY(juml_cpu_workspace(device, threads * size, &memory));
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static, 1)
        for (int thread = 0; thread < threads; thread++) {
            int64_t *spare = (int64_t *)(memory + thread * size);
            const juml_census *begun = add_stretch(job, juml_cut(members, threads, thread),
                                                   juml_cut(members, threads, thread + 1), spare);
            spare[largest] = begun ? begun - job->censuses : -1;
        }
#pragma omp for schedule(static, 1)
        for (int slice = 0; slice < threads; slice++)
            for (int thread = 1; thread < threads; thread++) {
                const int64_t *spare = (const int64_t *)(memory + thread * size);
                if (spare[largest] < 0)
                    continue;
                const juml_census *census = &job->censuses[spare[largest]];
                const int64_t end = juml_min(juml_cut(largest, threads, slice + 1), cells_of(job, census));
                for (int64_t i = juml_cut(largest, threads, slice); i < end; i++)
                    job->cells[census->cells + i] += spare[i];
            }
    }
    return JUML_OK;
}

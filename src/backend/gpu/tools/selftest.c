/* Compares a device with the portable reference: with its arrays mirrored, and with them streaming. */
#include "choose.h"

#include "backend/compare.h"
#include "base/integers.h"

#include <limits.h>
#include <stdio.h>

/* Enough rows that every block of a large GPU takes several batches, and that atomics contend. */
static const recipe large_recipes[] = {
    {BLOBS, JUML_FLOAT32, 1000003, 3, 5, MASKED},
    {NEAR_TIES, JUML_FLOAT64, 300007, 17, 40, WEIGHTED},
    {LATTICE, JUML_UINT8, 300017, 4, 300, 0},
};

static juml_status compare_within(const char *backend, const recipe *plan, int64_t budget, int units)
{
    juml_device *device = NULL;
    JUML_TRY(open_named(backend, &device));
    juml_gpu *gpu = (juml_gpu *)device;
    gpu->budget = juml_min(gpu->budget, budget);
    gpu->facts.units = (int)juml_min(gpu->facts.units, units);
    const juml_status status = compare_kernels(device, plan);
    if (status == JUML_OK)
        printf("ok  %7ld x %3ld %-7s %3ld points, %s on %3d units of %s\n", (long)plan->rows,
               (long)plan->columns, juml_type_name(plan->type), (long)plan->points,
               budget < INT64_MAX ? "streaming" : "mirrored ", gpu->facts.units, device->name);
    (void)fflush(stdout);
    device->kernels->close(device);
    return status;
}

static juml_status run(const char *backend, bool quick)
{
    /* Only on a small device does a block reuse its local memory for a second batch of so few rows. One of no
     * units still launches one block, which then takes them all. */
    const int units[] = {INT_MAX, 1, 0};
    for (int u = 0; u < JUML_LENGTH(units); u++)
        for (int i = 0; i < awkward_recipe_count; i++)
            JUML_TRY(compare_within(backend, &awkward_recipes[i], INT64_MAX, units[u]));
    JUML_TRY(compare_within(backend, &streaming_recipe, 32 << 10, INT_MAX));
    for (int i = 0; i < JUML_LENGTH(large_recipes) && !quick; i++) {
        JUML_TRY(compare_within(backend, &large_recipes[i], INT64_MAX, INT_MAX));
        JUML_TRY(compare_within(backend, &large_recipes[i], 2 << 20, INT_MAX));
    }
    puts("every kernel gives the reference's results");
    return JUML_OK;
}

int main(int argc, char **argv)
{
    const bool quick = argc == 3 && strcmp(argv[2], "--quick") == 0;
    if (argc != 2 && !quick)
        return conclude(juml_fail(JUML_ERROR_ARGUMENT, "usage: juml-gpu-selftest opencl|cuda [--quick]"));
    return conclude(run(argv[1], quick));
}

/* Every kernel, on every back end and instruction set, against the portable reference. */
#include "compare.h"

#include "backend/cpu/cpu.h"
#include "context/context.h"

#include <juml/test.h>

/* Kernels do not communicate, so the ranks deal the recipes among themselves. */
static void compare_awkward_recipes(juml_context *context, juml_device *device)
{
    for (int i = juml_context_rank(context); i < awkward_recipe_count; i += juml_context_ranks(context))
        juml_assert_ok(compare_kernels(device, &awkward_recipes[i]));
}

JUML_TEST_ALL(every_kernel_gives_the_reference_results)
{
    compare_awkward_recipes(context, context->device);
}

JUML_TEST(so_does_every_instruction_set_on_two_threads)
{
    const char *const sets[] = {"portable", "avx2", "avx512", "neon"};
    for (int i = 0; i < 4; i++) {
        juml_device *device = NULL;
        if (juml_cpu_open(sets[i], &device) != JUML_OK) {
            assert_true(i > 0);
            continue;
        }
        device->threads = 2;
        compare_awkward_recipes(context, device);
        device->kernels->close(device);
    }
}

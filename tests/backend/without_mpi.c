/* Compares the kernels of one instruction set with the portable reference, where there is no MPI to link
 * with. */
#include "compare.h"

#include "backend/cpu/cpu.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    juml_device *device = NULL;
    juml_status status = juml_cpu_open(argc > 1 ? argv[1] : NULL, &device);
    for (int i = 0; i < awkward_recipe_count && status == JUML_OK; i++)
        status = compare_kernels(device, &awkward_recipes[i]);
    if (status == JUML_OK)
        printf("%s gives the reference's results on %d recipes\n", device->name, awkward_recipe_count);
    else
        printf("%s\n", juml_last_error());
    if (device)
        device->kernels->close(device);
    return status != JUML_OK;
}

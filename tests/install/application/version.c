#include <juml/juml.h>

#include <stdio.h>

int main(void)
{
    juml_context *context = NULL;
    if (juml_context_create(JUML_BACKEND_CPU, MPI_COMM_WORLD, &context) != JUML_OK)
        return 1;
    puts(juml_version());
    juml_context_destroy(context);
    return 0;
}

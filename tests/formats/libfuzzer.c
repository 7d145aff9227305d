/* The entry point for libFuzzer, with FUZZ defined as one of the fuzz_ functions; see tools/fuzz.sh. */
#include "fuzz.h"
#include "las/fuzz.h"

static inline juml_status fuzz_las(juml_context *context, const uint8_t *bytes, size_t size)
{
    (void)context;
    return fuzz_bytes(bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static juml_context *context;
    if (!context && (juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &context) != JUML_OK ||
                     juml_context_set_threads(context, 1) != JUML_OK))
        abort();
    if (size > 0)
        (void)FUZZ(context, bytes, size);
    return 0;
}

/* The entry point for libFuzzer; see tools/fuzz_las.sh. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    (void)fuzz_bytes(bytes, size);
    return 0;
}

/* What the fuzzers do with the bytes of a table, a .npy file or a classic netCDF header; las/fuzz.h has LAS.
 * test_fuzz.c is a short seeded run, and tools/fuzz.sh a long one under libFuzzer. */
#ifndef JUML_TESTS_FORMATS_FUZZ_H
#define JUML_TESTS_FORMATS_FUZZ_H

#include "base/memory.h"
#include "formats/netcdf/entry.h"

#include <sys/mman.h>
#include <unistd.h>

/* The size chooses the feature axis. */
static inline juml_status fuzz_format(juml_context *context, const juml_format_entry *format,
                                      const uint8_t *bytes, size_t size)
{
    const int input = memfd_create("fuzzed", MFD_CLOEXEC);
    if (input < 0 || write(input, bytes, size) != (ssize_t)size)
        abort();
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", input);
    juml_open_options options = JUML_OPEN_DEFAULTS;
    options.feature_axis = size % 2 ? "0" : NULL;
    juml_source *source = NULL;
    juml_status status = format->open(context, path, &(juml_names){0}, &options, &source);
    if (status == JUML_OK)
        status = juml_source_check(source);
    if (status == JUML_OK)
        status = juml_source_load(source);
    juml_source_release(source);
    close(input);
    return status;
}

static inline juml_status fuzz_table(juml_context *context, const uint8_t *bytes, size_t size)
{
    return fuzz_format(context, &juml_table_format, bytes, size);
}

static inline juml_status fuzz_npy(juml_context *context, const uint8_t *bytes, size_t size)
{
    return fuzz_format(context, &juml_npy_format, bytes, size);
}

static inline juml_status fuzz_netcdf(juml_context *context, const uint8_t *bytes, size_t size)
{
    (void)context;
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    if (!stream)
        return JUML_ERROR_FILE;
    const juml_status status = juml_netcdf_check_stream(stream, (int64_t)size, "fuzzed");
    (void)fclose(stream);
    return status;
}

#endif

/* What the fuzzers do with a file: read all of it as juml would, and copy its frame. It needs no MPI.
 * test_fuzz.c is a short seeded run, and tools/fuzz.sh a long one under libFuzzer. */
#ifndef JUML_TESTS_FORMATS_LAS_FUZZ_H
#define JUML_TESTS_FORMATS_LAS_FUZZ_H

#include "base/integers.h"
#include "base/memory.h"
#include "formats/las/copy.h"
#include "formats/las/projection.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct fuzzed {
    juml_las_copy copy;
    juml_las_attributes attributes;
    juml_draft draft;
    uint8_t *points;
} fuzzed;

static juml_status fuzz_points(fuzzed *self)
{
    juml_las_file *file = &self->copy.file;
    double values[LAS_BATCH];
    JUML_TRY(JUML_NEW(self->points, juml_min(LAS_BATCH, file->points) * file->shape.size));
    for (int64_t first = 0; first < file->points; first += LAS_BATCH) {
        const int64_t count = juml_min(LAS_BATCH, file->points - first);
        JUML_TRY(juml_las_read_points(file, first, count, self->points));
        for (int64_t i = 0; i < self->attributes.count; i++) {
            const juml_las_attribute *attribute = &self->attributes.items[i];
            juml_las_extract(attribute, self->points, file->shape.size, count,
                             (juml_las_column){values, sizeof *values, juml_las_value_type(attribute), {0}});
        }
    }
    return JUML_OK;
}

static juml_status fuzz_path(const char *path, fuzzed *self)
{
    juml_las_projection projection;
    JUML_TRY(juml_las_open(path, &self->copy.file));
    JUML_TRY(juml_las_read_projection(&self->copy.file, &projection));
    JUML_TRY(juml_las_list_attributes(&self->copy.file, &self->attributes));
    JUML_TRY(fuzz_points(self));
    JUML_TRY(juml_las_plan_copy(&self->copy, &(juml_las_dimension){"added", JUML_INT32, NULL}, false));
    return juml_las_write_frame(&self->copy, (const int64_t[]){0}, 0, &self->draft);
}

static juml_status fuzz_bytes(const uint8_t *bytes, size_t size)
{
    const int input = memfd_create("fuzzed", MFD_CLOEXEC);
    fuzzed self = {.draft = {.name = "nowhere", .descriptor = open("/dev/null", O_WRONLY | O_CLOEXEC)}};
    if (input < 0 || self.draft.descriptor < 0 || write(input, bytes, size) != (ssize_t)size)
        abort();
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", input);
    const juml_status status = fuzz_path(path, &self);
    juml_las_close_copy(&self.copy);
    free(self.attributes.items);
    free(self.points);
    close(self.draft.descriptor);
    close(input);
    return status;
}

#endif

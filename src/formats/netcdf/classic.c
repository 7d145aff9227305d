/* Walks the header of a file in the classic, 64-bit offset or 64-bit data format, to learn where its values
 * end. */
#include "formats/netcdf/entry.h"

#include "base/memory.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { DIMENSIONS = 10, VARIABLES = 11, ATTRIBUTES = 12, LEAST_ENTRY = 8, MOST_ENTRIES = 1 << 20 };

/* Sizes are long doubles, which cannot overflow and are exact wherever they could be true. */
typedef long double size;

typedef struct walk {
    FILE *stream;
    size left;
    int count_bytes, offset_bytes;
    bool is_sound; /* once it is not, every number is 0 */

    size *lengths;
    int64_t dimensions;
    size fixed_end;                  /* of the values without a record dimension */
    size record_end;                 /* of the first record */
    size record_size, unpadded_size; /* a sole record variable has no padding */
    int64_t record_variables;
} walk;

static size padded(size bytes)
{
    return 4 * ceill(bytes / 4);
}

static size take(walk *self, int bytes)
{
    uint8_t digits[8];
    self->is_sound = self->is_sound && fread(digits, (size_t)bytes, 1, self->stream) == 1;
    self->left -= bytes;
    size number = 0;
    for (int i = 0; self->is_sound && i < bytes; i++)
        number = 256 * number + digits[i];
    return number;
}

static int64_t take_up_to(walk *self, int bytes, size most)
{
    const size number = take(self, bytes);
    self->is_sound = self->is_sound && number <= most;
    return self->is_sound ? (int64_t)number : 0;
}

static void skip(walk *self, size bytes)
{
    self->left -= padded(bytes);
    self->is_sound =
        self->is_sound && self->left >= 0 && fseeko(self->stream, (off_t)padded(bytes), SEEK_CUR) == 0;
}

static void skip_name(walk *self)
{
    skip(self, take_up_to(self, self->count_bytes, NC_MAX_NAME));
}

static int64_t take_list(walk *self, int tag)
{
    const size found = take(self, 4);
    return take_up_to(self, self->count_bytes,
                      found == tag ? fminl(self->left / LEAST_ENTRY, MOST_ENTRIES) : 0);
}

static int take_type_size(walk *self)
{
    static const int sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const int bytes = sizes[take_up_to(self, 4, NC_UINT64)];
    self->is_sound = self->is_sound && bytes > 0;
    return bytes;
}

static void skip_attributes(walk *self)
{
    for (int64_t count = take_list(self, ATTRIBUTES); count > 0 && self->is_sound; count--) {
        skip_name(self);
        const int bytes = take_type_size(self);
        skip(self, bytes * take(self, self->count_bytes));
    }
}

static void take_variable(walk *self)
{
    skip_name(self);
    size bytes = 1;
    bool has_records = false;
    for (int64_t axes = take_up_to(self, self->count_bytes, NC_MAX_VAR_DIMS); axes > 0 && self->is_sound;
         axes--) {
        const size length = self->lengths[take_up_to(self, self->count_bytes, self->dimensions - 1)];
        has_records |= length == 0;
        bytes = fminl(bytes * fmaxl(length, 1), 0x1p100L);
    }
    skip_attributes(self);
    bytes *= take_type_size(self);
    take(self, self->count_bytes);
    size *end = has_records ? &self->record_end : &self->fixed_end;
    *end = fmaxl(*end, take(self, self->offset_bytes) + bytes);
    self->record_variables += has_records;
    self->record_size += has_records ? padded(bytes) : 0;
    self->unpadded_size += has_records ? bytes : 0;
}

juml_status juml_netcdf_check_stream(FILE *stream, int64_t file_size, const char *path)
{
    char magic[4];
    if (fread(magic, sizeof magic, 1, stream) != 1 || memcmp(magic, "CDF", 3) != 0)
        return JUML_OK;
    walk self = {.stream = stream,
                 .left = file_size - (int64_t)sizeof magic,
                 .count_bytes = magic[3] == 5 ? 8 : 4,
                 .offset_bytes = magic[3] == 1 ? 4 : 8,
                 .is_sound = true};
    const size records = take(&self, self.count_bytes);
    self.dimensions = take_list(&self, DIMENSIONS);
    JUML_TRY(JUML_NEW(self.lengths, self.dimensions + 1));
    for (int64_t i = 0; i < self.dimensions && self.is_sound; i++) {
        skip_name(&self);
        self.lengths[i] = take_up_to(&self, self.count_bytes, 0x1p62L);
    }
    skip_attributes(&self);
    for (int64_t count = take_list(&self, VARIABLES); count > 0 && self.is_sound; count--)
        take_variable(&self);
    free(self.lengths);
    if (!self.is_sound)
        return juml_fail(JUML_ERROR_FILE, "the header of %s is truncated or damaged", path);

    const size stride = self.record_variables == 1 ? self.unpadded_size : self.record_size;
    const size end = fmaxl(self.fixed_end, records > 0 ? self.record_end + (records - 1) * stride : 0);
    if (end > file_size)
        return juml_fail(JUML_ERROR_FILE,
                         "%s is truncated: its header claims %s, but it has only %s; copy it again", path,
                         juml_spell_bytes((double)end).text, juml_spell_bytes((double)file_size).text);
    return JUML_OK;
}

juml_status juml_netcdf_check_header(const char *path)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    struct stat facts = {0};
    fstat(fileno(stream), &facts);
    const juml_status status = juml_netcdf_check_stream(stream, facts.st_size, path);
    (void)fclose(stream);
    return status;
}

#include "formats/table/input.h"

#include "base/faults.h"
#include "base/integers.h"
#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { READ_BYTES = 256 << 10, ZLIB_BYTES = 32 << 10 };

static juml_status check(const juml_input *input)
{
    int code = Z_OK;
    gzerror(input->file, &code);
    switch (code) {
    case Z_OK:
        return JUML_OK;
    case Z_ERRNO:
        return juml_fail(JUML_ERROR_FILE, "cannot read %s: %s", input->path, strerror(errno));
    case Z_MEM_ERROR:
        return juml_fail(JUML_ERROR_MEMORY, "out of memory: could not read %s", input->path);
    default:
        return juml_fail(JUML_ERROR_FILE, "cannot read %s: its gzip data is %s; copy or compress it again",
                         input->path, code == Z_BUF_ERROR ? "truncated" : "damaged");
    }
}

juml_status juml_input_open(juml_input *input, const char *path)
{
    *input = (juml_input){.path = path, .file = gzopen(path, "rbe")};
    struct stat facts;
    if (!input->file || stat(path, &facts) != 0)
        return juml_fail(JUML_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
    input->size = facts.st_size;
    gzbuffer(input->file, ZLIB_BYTES);
    input->compressed = !gzdirect(input->file);
    JUML_TRY(check(input));
    JUML_TRY(juml_reserve(&input->buffer, &input->capacity, READ_BYTES, 1));
    return juml_input_seek(input, 0);
}

void juml_input_close(juml_input *input)
{
    if (input->file)
        gzclose(input->file);
    free(input->buffer);
    *input = (juml_input){0};
}

juml_status juml_input_seek(juml_input *input, int64_t offset)
{
    input->offset = offset;
    input->used = input->filled = 0;
    input->buffer[0] = '\0';
    input->drained = false;
    input->flaw = JUML_FLAW_NONE;
    if (gzseek(input->file, offset, SEEK_SET) != offset)
        return juml_fail(JUML_ERROR_FILE, "cannot seek in %s", input->path);
    return JUML_OK;
}

static juml_status read_some(juml_input *input, char *out, int64_t size, int64_t *got)
{
    JUML_TRY(juml_allow_read(input->path));
    *got = juml_max(gzread(input->file, out, (unsigned)size), 0);
    return check(input);
}

/* A long line is scanned again after each refill, so the reads grow with it. */
static juml_status refill(juml_input *input)
{
    const int64_t kept = input->filled - input->used;
    const int64_t wanted = juml_max(READ_BYTES, kept / 2);
    JUML_TRY(juml_reserve(&input->buffer, &input->capacity, kept + wanted + 1, 1));
    memmove(input->buffer, input->buffer + input->used, (size_t)kept);
    int64_t got = 0;
    JUML_TRY(read_some(input, input->buffer + kept, wanted, &got));
    input->used = 0;
    input->filled = kept + got;
    input->buffer[input->filled] = '\0';
    input->drained = got < wanted;
    return JUML_OK;
}

juml_status juml_input_line(juml_input *input, juml_line *line)
{
    *line = juml_line_at(input->buffer + input->used);
    while (input->used + line->size == input->filled && !input->drained &&
           line->length <= JUML_MAX_ROW_BYTES) {
        JUML_TRY(refill(input));
        *line = juml_line_at(input->buffer);
    }
    if (line->length > JUML_MAX_ROW_BYTES)
        input->flaw = JUML_FLAW_LENGTH;
    else if (line->size == line->length && input->used + line->size < input->filled)
        input->flaw = JUML_FLAW_NUL;
    if (input->flaw != JUML_FLAW_NONE)
        line->size = 0;
    input->used += line->size;
    input->offset += line->size;
    return JUML_OK;
}

juml_status juml_input_read(juml_input *input, int64_t offset, int64_t size, char *out)
{
    int64_t got = 0;
    if (gztell(input->file) != offset)
        JUML_TRY(juml_input_seek(input, offset));
    JUML_TRY(read_some(input, out, size, &got));
    return got == size ? JUML_OK : juml_input_changed(input);
}

/* The binary format that the bytes at the top of the file announce, or NULL. */
static const char *foreign_format(const juml_input *input)
{
    static const struct {
        char magic[5];
        const char *name;
    } formats[] = {{"II*\0", "TIFF"},           {"MM\0*", "TIFF"},           {"II+\0", "TIFF"},
                   {"MM\0+", "TIFF"},           {"\223NUM", "NumPy .npy"},   {"LASF", "LAS or LAZ"},
                   {"CDF\1", "classic netCDF"}, {"CDF\2", "classic netCDF"}, {"CDF\5", "classic netCDF"}};
    for (int i = 0; input->filled >= 4 && i < JUML_LENGTH(formats); i++)
        if (memcmp(input->buffer, formats[i].magic, 4) == 0)
            return formats[i].name;
    return NULL;
}

juml_status juml_input_report(const juml_input *input, juml_flaw flaw, int64_t line)
{
    const char *format = flaw == JUML_FLAW_NUL && line == 1 ? foreign_format(input) : NULL;
    if (format)
        return juml_fail(JUML_ERROR_FILE,
                         "%s is a %s file, but gzipped, damaged or named like a table; unpack or rename it",
                         input->path, format);
    if (flaw == JUML_FLAW_NUL)
        return juml_fail(JUML_ERROR_FILE,
                         "%s, line %" PRId64
                         ": there is a NUL byte, as in UTF-16 or a binary format that juml "
                         "does not read; save it as a UTF-8 text table, or as HDF5, netCDF, GeoTIFF or .npy",
                         input->path, line);
    if (flaw == JUML_FLAW_LENGTH)
        return juml_fail(JUML_ERROR_FILE, "%s, line %" PRId64 ": the row is longer than the limit of %d MiB",
                         input->path, line, JUML_MAX_ROW_BYTES >> 20);
    return JUML_OK;
}

juml_status juml_input_changed(const juml_input *input)
{
    return juml_fail(JUML_ERROR_FILE, "%s changed while it was being read", input->path);
}

/* Draws clusters from above. Each rank draws its own points, and the pictures are laid over one another. */
#include "formats/format.h"

#include "backend/tile.h"
#include "base/hash.h"
#include "base/integers.h"
#include "base/memory.h"
#include "formats/replace.h"

#include <inttypes.h>
#include <png.h>

enum { LONGER_SIDE = 1600, WIDEST_DOT = 7, CHANNELS = 3, WHITE = 0xffffff, GREY = 0xb4b4b4 };

/* A pixel holds the greatest mark that fell on it: clusters lie over noise, and high points over low ones.
 * The lowest bits are the colour. */
#define MARK_OF_NOISE (INT64_C(1) << 61)
#define MARK_OF_CLUSTER (INT64_C(1) << 62)
enum { HEIGHT_SHIFT = 24 };

typedef struct picture {
    juml_dataset *paired, *points, *labels;
    double half_extent; /* of the longer side */
    int64_t width, height;
    int64_t *marks;
    double *row;
    uint8_t *pixels, *file;
} picture;

/* --- Marks --- */

/* Steps of the golden angle keep the hues of near numbers, which are often neighbours, far apart. */
static int64_t colour_of(uint64_t cluster)
{
    static const double darkest[] = {40, 10, 90}, brightest[] = {225, 160, 245};
    const double hue = 6 * 0x1p-32 * (uint32_t)(cluster * 0x9e3779b9u + 0x99999999u);
    const double low = darkest[cluster % 3], high = brightest[cluster % 3];
    int64_t colour = 0;
    for (int centre = 0; centre < 6; centre += 2) {
        const double away = fmin(fabs(hue - centre), 6 - fabs(hue - centre));
        colour = colour << 8 | (int64_t)(low + (high - low) * fmin(fmax(2 - away, 0), 1));
    }
    return colour;
}

/* Differences are halved, so that those of the largest numbers stay finite. */
static double half_span(double from, double to)
{
    return to / 2 - from / 2;
}

static int64_t steps(double half_distance, double half_extent, int64_t count)
{
    return half_extent > 0 ? juml_min((int64_t)(half_distance / half_extent * (double)count), count - 1) : 0;
}

static void mark(picture *self, const double *point, double label)
{
    const juml_extremes *box = self->points->extremes;
    const int64_t x = steps(half_span(box[0].least, point[0]), self->half_extent, LONGER_SIDE);
    const int64_t y = steps(half_span(point[1], box[1].greatest), self->half_extent, LONGER_SIDE);
    const int64_t z =
        juml_dataset_columns(self->points) < 3
            ? 0
            : steps(half_span(box[2].least, point[2]), half_span(box[2].least, box[2].greatest), UINT32_MAX);
    const int64_t made =
        label < 0 ? MARK_OF_NOISE | GREY : MARK_OF_CLUSTER | z << HEIGHT_SHIFT | colour_of((uint64_t)label);
    int64_t *pixel = &self->marks[y * self->width + x];
    *pixel = juml_max(*pixel, made);
}

static juml_status mark_all(picture *self)
{
    const juml_extremes *box = self->points->extremes;
    const double across = half_span(box[0].least, box[0].greatest);
    const double down = half_span(box[1].least, box[1].greatest);
    self->half_extent = fmax(across, down);
    self->width = steps(across, self->half_extent, LONGER_SIDE) + 1;
    self->height = steps(down, self->half_extent, LONGER_SIDE) + 1;
    JUML_TRY(JUML_NEW(self->marks, self->width * self->height));
    JUML_TRY(JUML_NEW(self->row, juml_dataset_columns(self->points)));
    const juml_source *labels = self->labels->source;
    JUML_EACH_TILE (tile, self->points)
        for (int64_t row = tile.first; row < tile.first + tile.rows; row++) {
            if (!juml_tile_keeps(&tile, row))
                continue;
            juml_tile_read(&tile, row, 1, self->row);
            mark(self, self->row, juml_value_at(labels->values.host, labels->schema.type, row));
        }
    return juml_comm_allreduce(&self->points->context->comm, self->marks, self->width * self->height,
                               MPI_INT64_T, MPI_MAX);
}

/* --- The file, on rank 0 --- */

/* Spreads each mark of a line over `size` places. */
static void thicken(int64_t *line, int64_t length, int64_t stride, int64_t size)
{
    for (int64_t grown = 1; grown < size; grown++) {
        const int64_t step = grown % 2 ? stride : -stride;
        int64_t *at = grown % 2 ? line : line + (length - 1) * stride;
        for (int64_t i = 1; i < length; i++, at += step)
            *at = juml_max(at[0], at[step]);
    }
}

/* Points that are fewer than the pixels become larger dots. */
static juml_status paint(picture *self)
{
    const int64_t count = self->width * self->height;
    const int64_t dot = juml_min((int64_t)sqrt((double)count / (double)self->points->used_rows), WIDEST_DOT);
    for (int64_t y = 0; y < self->height; y++)
        thicken(self->marks + y * self->width, self->width, 1, dot);
    for (int64_t x = 0; x < self->width; x++)
        thicken(self->marks + x, self->height, self->width, dot);
    JUML_TRY(JUML_NEW(self->pixels, count * CHANNELS));
    for (int64_t i = 0; i < count; i++)
        for (int c = 0; c < CHANNELS; c++)
            self->pixels[i * CHANNELS + c] =
                (uint8_t)((self->marks[i] ? self->marks[i] : WHITE) >> (16 - 8 * c));
    return JUML_OK;
}

static juml_status write_png(picture *self, juml_draft *draft)
{
    JUML_TRY(paint(self));
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)self->width,
                       .height = (png_uint_32)self->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = 2 * (png_alloc_size_t)(self->width * self->height) * CHANNELS + 4096;
    JUML_TRY(JUML_NEW(self->file, (int64_t)size));
    if (!png_image_write_to_memory(&image, self->file, &size, 0, self->pixels, 0, NULL))
        return juml_fail(JUML_ERROR_FILE, "cannot write %s: libpng says: %s", draft->name, image.message);
    return juml_draft_write(draft, 0, self->file, (int64_t)size);
}

/* --- The whole --- */

static juml_status check_path(const juml_context *context, const char *path)
{
    JUML_TRY(
        juml_comm_require_same(&context->comm, juml_hash_text(JUML_HASH_START, path), "the file to write"));
    if (!juml_has_ending(path, ".png"))
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a picture is a PNG file, so its name must end in .png, unlike %s", path);
    return JUML_OK;
}

static juml_status take_data(picture *self, juml_dataset *points, juml_dataset *labels)
{
    if (juml_dataset_columns(points) < 2)
        return juml_fail(JUML_ERROR_DATA, "a picture needs two columns, but %s has one",
                         juml_dataset_name(points));
    if (juml_dataset_columns(labels) != 1 || juml_type_is_float(juml_dataset_type(labels)))
        return juml_fail(JUML_ERROR_DATA, "a picture needs one whole number for each row, unlike those of %s",
                         juml_dataset_name(labels));
    JUML_TRY(juml_dataset_pair(points, labels, &self->paired, &self->labels));
    if (self->paired->used_rows == 0)
        return juml_fail(JUML_ERROR_DATA, "%s has no rows to draw", juml_dataset_name(points));
    return juml_dataset_ready(self->paired, &self->points);
}

static juml_status draw(picture *self, juml_dataset *points, juml_dataset *labels, const char *path)
{
    const juml_comm *comm = &points->context->comm;
    JUML_TRY(check_path(points->context, path));
    JUML_TRY(take_data(self, points, labels));
    JUML_TRY(mark_all(self));
    juml_draft draft;
    juml_status status = juml_draft_begin(comm, path, &draft);
    if (status == JUML_OK && comm->rank == 0)
        status = write_png(self, &draft);
    return juml_draft_end(comm, &draft, status);
}

juml_status juml_picture_save(juml_dataset *points, juml_dataset *labels, const char *path)
{
    if (!points || !labels || !path)
        return juml_context_agree(juml_dataset_context(points), juml_null_argument(__func__));
    const juml_phase previous = juml_context_enter(points->context, JUML_PHASE_WRITE);
    picture self = {0};
    const juml_status status = juml_context_agree(points->context, draw(&self, points, labels, path));
    juml_dataset_destroy(self.paired);
    juml_dataset_destroy(self.points);
    juml_dataset_destroy(self.labels);
    free(self.marks);
    free(self.row);
    free(self.pixels);
    free(self.file);
    juml_context_enter(points->context, previous);
    return status;
}

juml_status juml_picture_check_save(juml_context *context, const char *path, bool *replaces)
{
    juml_status status =
        context && path && replaces ? check_path(context, path) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = juml_draft_check(&context->comm, path, replaces);
    return juml_context_agree(context, status);
}

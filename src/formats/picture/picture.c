/* Pictures as PNG files. Each rank marks its own rows on a canvas, and the canvases are laid over one
 * another. */
#include "formats/picture/canvas.h"

#include "base/hash.h"
#include "base/memory.h"
#include "formats/format.h"

#include <png.h>

enum { CHANNELS = 3, WHITE = 0xffffff };

typedef struct picture {
    juml_dataset *paired, *points, *labels;
    juml_canvas canvas;
    uint8_t *pixels, *file;
    int64_t size; /* of the file */
} picture;

/* --- The file, on rank 0 --- */

static juml_status paint(picture *self, int64_t width, int64_t height)
{
    const juml_canvas *canvas = &self->canvas;
    JUML_TRY(JUML_NEW(self->pixels, width * height * CHANNELS));
    for (int64_t i = 0; i < width * height; i++) {
        const int64_t mark =
            canvas->marks[i / width / canvas->zoom * canvas->width + i % width / canvas->zoom];
        for (int c = 0; c < CHANNELS; c++)
            self->pixels[i * CHANNELS + c] = (uint8_t)((mark ? mark : WHITE) >> (16 - 8 * c));
    }
    return JUML_OK;
}

static juml_status encode(picture *self)
{
    const int64_t width = self->canvas.width * self->canvas.zoom,
                  height = self->canvas.height * self->canvas.zoom;
    JUML_TRY(paint(self, width, height));
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = 2 * (png_alloc_size_t)(width * height) * CHANNELS + 4096;
    JUML_TRY(JUML_NEW(self->file, (int64_t)size));
    if (!png_image_write_to_memory(&image, self->file, &size, 0, self->pixels, 0, NULL))
        return juml_fail(JUML_ERROR_FILE, "cannot make the picture: libpng says: %s", image.message);
    self->size = (int64_t)size;
    return JUML_OK;
}

/* --- The whole --- */

static juml_status mark_points(picture *self, juml_dataset *points, juml_dataset *labels)
{
    if (juml_dataset_columns(points) < 2)
        return juml_fail(JUML_ERROR_DATA, "a picture needs a grid or two columns, but %s has one",
                         juml_dataset_name(points));
    JUML_TRY(juml_dataset_pair(points, labels, &self->paired, &self->labels));
    if (self->paired->used_rows == 0)
        return juml_fail(JUML_ERROR_DATA, "%s has no rows to draw", juml_dataset_name(points));
    JUML_TRY(juml_dataset_ready(self->paired, &self->points));
    return juml_mark_points(self->points, self->labels, &self->canvas);
}

static juml_status mark(picture *self, juml_dataset *points, juml_dataset *labels)
{
    const juml_schema *schema = &labels->source->schema;
    const bool is_grid = points->source->schema.axes >= 2 && juml_dataset_rows(points) > 0;
    const bool is_float = juml_type_is_float(schema->type);
    const bool are_amounts = is_float && !schema->has_labels;
    if (!is_grid && (schema->columns > 1 || are_amounts))
        return juml_fail(JUML_ERROR_DATA,
                         "a picture of points needs one whole number for each row, unlike those of %s",
                         juml_dataset_name(labels));
    if (!is_grid)
        return mark_points(self, points, labels);
    JUML_TRY(juml_dataset_pair(points, labels, &self->paired, &self->labels));
    JUML_TRY(are_amounts && schema->columns == 1 ? juml_dataset_ready(self->labels, &self->points) : JUML_OK);
    return juml_mark_map(points->source, self->labels, self->points ? self->points->extremes : NULL,
                         &self->canvas);
}

static juml_status draw(picture *self, juml_dataset *points, juml_dataset *labels, const char *path)
{
    const juml_comm *comm = &points->context->comm;
    JUML_TRY(path ? juml_comm_require_same(comm, juml_hash_text(JUML_HASH_START, path), "the file to write")
                  : JUML_OK);
    JUML_TRY(mark(self, points, labels));
    JUML_TRY(comm->rank == 0 ? encode(self) : JUML_OK);
    return path ? juml_bytes_save(points->context, self->file, self->size, path) : JUML_OK;
}

/* Leaves the file for the caller to free. */
static juml_status draw_and_agree(picture *self, juml_dataset *points, juml_dataset *labels, const char *path)
{
    const juml_phase previous = juml_context_enter(points->context, JUML_PHASE_WRITE);
    const juml_status status = juml_context_agree(points->context, draw(self, points, labels, path));
    juml_dataset_destroy(self->paired);
    juml_dataset_destroy(self->points);
    juml_dataset_destroy(self->labels);
    free(self->canvas.marks);
    free(self->pixels);
    juml_context_enter(points->context, previous);
    return status;
}

juml_status juml_picture_save(juml_dataset *points, juml_dataset *labels, const char *path)
{
    if (!points || !labels || !path)
        return juml_context_agree(juml_dataset_context(points), juml_null_argument(__func__));
    picture self = {0};
    const juml_status status = draw_and_agree(&self, points, labels, path);
    free(self.file);
    return status;
}

juml_status juml_picture_encode(juml_dataset *points, juml_dataset *labels, void **bytes, int64_t *size)
{
    if (!points || !labels || !bytes || !size)
        return juml_context_agree(juml_dataset_context(points), juml_null_argument(__func__));
    picture self = {0};
    const juml_status status = draw_and_agree(&self, points, labels, NULL);
    if (status != JUML_OK)
        free(self.file);
    *bytes = status == JUML_OK ? self.file : NULL;
    *size = self.size;
    return status;
}

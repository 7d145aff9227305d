#include "formats/share.h"

#include "base/integers.h"
#include "base/memory.h"
#include "data/scan.h"

enum { STEP_BYTES = 4 << 20 };

typedef struct writer {
    juml_draft *draft;
    juml_placement place;
    char *column, *encoded;
} writer;

static juml_status write_cells(const writer *self, int64_t offset, const void *cells, int64_t count)
{
    if (self->place.encode)
        self->place.encode(self->place.user, cells, count, self->encoded);
    return juml_draft_write(self->draft, offset, self->place.encode ? self->encoded : cells,
                            count * self->place.cell_size);
}

static juml_status write_tiles(writer *self, juml_source *source)
{
    const juml_placement *place = &self->place;
    const int64_t columns = source->schema.columns, row_size = juml_source_row_size(source);
    const int64_t size = (int64_t)juml_type_size(source->schema.type);
    const int64_t width = place->offsets ? 1 : columns;
    JUML_SCAN_SOURCE(scan, source);
    scan.most_rows =
        juml_min(scan.most_rows, juml_divide_up(STEP_BYTES, width * juml_max(place->cell_size, size)));
    const int64_t most_cells = juml_min(scan.most_rows, scan.end) * width;
    JUML_TRY(JUML_NEW(self->column, place->offsets ? most_cells * size : 0));
    JUML_TRY(JUML_NEW(self->encoded, place->encode ? most_cells * place->cell_size : 0));
    JUML_EACH_TILE (scan) {
        const char *rows = juml_row_in(scan.tile.values, scan.tile.first, row_size);
        const int64_t before = (scan.first_row + scan.tile.first) * width * place->cell_size;
        if (!place->offsets)
            JUML_TRY(write_cells(self, place->offset + before, rows, scan.tile.rows * columns));
        for (int64_t c = 0; place->offsets && c < columns; c++) {
            juml_copy_strided(rows + c * size, row_size, self->column, size, scan.tile.rows, size);
            JUML_TRY(write_cells(self, place->offsets[c] + before, self->column, scan.tile.rows));
        }
    }
    return JUML_OK;
}

juml_status juml_write_share(juml_source *source, juml_draft *draft, juml_placement place)
{
    writer self = {.draft = draft, .place = place};
    const juml_status status = write_tiles(&self, source);
    free(self.column);
    free(self.encoded);
    return status;
}

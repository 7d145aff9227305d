#include "blocks/density/grid.h"

#include <math.h>

enum { MOST_AXIS_BITS = 48 };

static double half_width(const double *box, int64_t columns, int64_t column)
{
    return box[columns + column] / 2 - box[column] / 2;
}

/* Only the widest columns can get a bit. This lists them, the widest first. */
static void choose_axes(juml_grid *grid, const double *box, int64_t columns)
{
    grid->axis_count = 0;
    for (int64_t c = 0; c < columns; c++) {
        const double width = half_width(box, columns, c);
        const bool is_full = grid->axis_count == JUML_GRID_BITS;
        if (width <= (is_full ? grid->axes[JUML_GRID_BITS - 1].width : 0))
            continue;
        int place = is_full ? JUML_GRID_BITS - 1 : grid->axis_count++;
        for (; place > 0 && grid->axes[place - 1].width < width; place--)
            grid->axes[place] = grid->axes[place - 1];
        grid->axes[place] = (juml_grid_axis){.column = c, .low = box[c] / 2, .width = width, .cells = 1};
    }
}

/* Returns for each axis the bits that it got. */
static void deal_bits(juml_grid *grid, uint64_t *masks)
{
    for (int bit = JUML_GRID_BITS - 1; bit >= 0; bit--) {
        juml_grid_axis *widest = NULL;
        for (juml_grid_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
            if (axis->bits < MOST_AXIS_BITS &&
                (!widest || axis->width / axis->cells > widest->width / widest->cells))
                widest = axis;
        if (!widest)
            return;
        masks[widest - grid->axes] |= UINT64_C(1) << bit;
        widest->bits++;
        widest->cells *= 2;
    }
}

void juml_grid_lay(juml_grid *grid, const double *box, int64_t columns)
{
    uint64_t masks[JUML_GRID_BITS] = {0};
    choose_axes(grid, box, columns);
    deal_bits(grid, masks);
    while (grid->axis_count > 0 && grid->axes[grid->axis_count - 1].bits == 0)
        grid->axis_count--;

    uint64_t *table = grid->tables;
    for (int a = 0; a < grid->axis_count; a++) {
        grid->axes[a].table = (int)(table - grid->tables);
        for (uint64_t mask = masks[a]; mask;) {
            int length = 1;
            for (table[0] = 0; mask && length < 256; mask &= mask - 1, length *= 2)
                for (int i = 0; i < length; i++)
                    table[length + i] = table[i] | (mask & -mask);
            table += length;
        }
    }
}

uint64_t juml_grid_cell(const juml_grid *grid, const double *x)
{
    uint64_t cell = 0;
    for (const juml_grid_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
        double real = (x[axis->column] / 2 - axis->low) / axis->width * axis->cells;
        real = real > 0 ? real : 0;
        int64_t position = (int64_t)(real < axis->cells ? real : axis->cells - 1);
        const uint64_t *table = grid->tables + axis->table;
        for (int bits = axis->bits; bits > 0; bits -= 8, position >>= 8, table += 256)
            cell |= table[position & 255];
    }
    return cell;
}

void juml_grid_locate(const juml_grid *grid, const juml_records *records, juml_keyed *items, int64_t count,
                      int threads)
{
#pragma omp parallel for num_threads(threads) if (threads > 1 && count > JUML_FEW_ROWS)
    for (int64_t i = 0; i < count; i++)
        items[i].key = juml_grid_cell(grid, juml_record_at(records, items[i].index)->x);
}

void juml_box_around(const juml_records *records, const juml_keyed *items, int64_t count, double *box)
{
    double *least = box, *greatest = box + records->columns;
    for (int64_t c = 0; c < records->columns; c++)
        greatest[c] = -(least[c] = INFINITY);
    for (int64_t i = 0; i < count; i++) {
        const double *x = juml_record_at(records, items[i].index)->x;
        for (int64_t c = 0; c < records->columns; c++) {
            least[c] = x[c] < least[c] ? x[c] : least[c];
            greatest[c] = x[c] > greatest[c] ? x[c] : greatest[c];
        }
    }
}

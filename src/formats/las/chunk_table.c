/* Each number is coded as its difference from the one before, by the adaptive arithmetic coder of the LAZ
 * specification. One set of functions serves both directions: each takes the value to encode, which a decoder
 * ignores, and returns the value that was coded. */
#include "formats/las/chunk_table.h"

#include "base/integers.h"
#include "base/memory.h"
#include "formats/las/bytes.h"

enum { NARROWEST = 1 << 24, MODELLED_BITS = 8, WIDTHS = 33, SYMBOL_PRECISION = 15, BIT_PRECISION = 13 };

/* The chances of some symbols, learnt from their counts at growing intervals. */
typedef struct model {
    uint32_t symbols, precision;
    uint32_t total, interval, longest_interval, countdown;
    uint32_t counts[1 << MODELLED_BITS], starts[1 << MODELLED_BITS];
} model;

typedef struct coder {
    const uint8_t *input; /* NULL when encoding */
    uint8_t *output;
    int64_t place, size;
    uint32_t range;
    uint32_t point; /* an encoder's lower end of the range; a decoder's distance above it */
    model widths[2], differences[WIDTHS];
} coder;

/* --- Models --- */

static void learn(model *self)
{
    self->total += self->interval;
    if (self->total > 1u << self->precision) {
        const uint32_t halved = (self->total + 1) / 2;
        self->total = 0;
        for (uint32_t i = 0; i < self->symbols; i++)
            self->total += self->counts[i] = (self->counts[i] + 1) / 2;
        if (self->precision == BIT_PRECISION) /* which rounds the total, not the count of ones */
            self->total = halved + (halved == self->counts[0]);
    }
    const uint32_t scale = 0x80000000u / self->total;
    for (uint32_t i = 0, sum = 0; i < self->symbols; sum += self->counts[i++])
        self->starts[i] = scale * sum >> (31 - self->precision);
    self->countdown = self->interval = (uint32_t)juml_min(5 * self->interval / 4, self->longest_interval);
}

static void start_model(model *self, uint32_t symbols, uint32_t precision)
{
    const bool is_bit = precision == BIT_PRECISION;
    *self =
        (model){symbols, precision, .interval = symbols, .longest_interval = is_bit ? 64 : 8 * (symbols + 6)};
    for (uint32_t i = 0; i < symbols; i++)
        self->counts[i] = 1;
    learn(self);
    self->countdown = self->interval = (symbols + 6) / 2;
}

/* --- The arithmetic --- */

static void take_byte(coder *self)
{
    self->point = self->point << 8 | (self->place < self->size ? self->input[self->place] : 0);
    self->place++;
}

/* Keeps `range` of the present range, from `start` on. */
static void narrow(coder *self, uint32_t start, uint32_t range)
{
    self->point += self->input ? -start : start;
    if (!self->input && self->point < start) /* carry */
        for (int64_t i = self->place - 1; ++self->output[i] == 0;)
            i--;
    for (self->range = range; self->range < NARROWEST; self->range <<= 8) {
        if (self->input) {
            take_byte(self);
        } else {
            self->output[self->place++] = (uint8_t)(self->point >> 24);
            self->point <<= 8;
        }
    }
}

static uint32_t code_symbol(coder *self, model *chances, uint32_t symbol)
{
    const uint32_t unit = self->range >> chances->precision;
    const uint32_t last = chances->symbols - 1;
    if (self->input)
        for (symbol = last; chances->starts[symbol] * unit > self->point;)
            symbol--;
    const uint32_t start = chances->starts[symbol] * unit;
    narrow(self, start, (symbol == last ? self->range : chances->starts[symbol + 1] * unit) - start);
    chances->counts[symbol]++;
    if (--chances->countdown == 0)
        learn(chances);
    return symbol;
}

/* The lowest `count` bits of `value`, with equal chances. */
static uint32_t code_bits(coder *self, int count, uint32_t value)
{
    if (count > 19) {
        const uint32_t low = code_bits(self, 16, value);
        return code_bits(self, count - 16, value >> 16) << 16 | low;
    }
    const uint32_t unit = self->range >> count;
    const uint32_t bits = (self->input ? self->point / unit : value) & ((1u << count) - 1);
    narrow(self, bits * unit, unit);
    return bits;
}

/* --- Numbers --- */

/* A difference of width k lies in [1 - 2^k, -2^(k-1)] or in [2^(k-1) + 1, 2^k], modulo 2^32. */
static uint32_t code_difference(coder *self, model *widths, uint32_t difference)
{
    const bool is_positive = difference - 1 < INT32_MAX;
    const uint32_t magnitude = is_positive ? difference - 1 : -difference;
    const int width = (int)code_symbol(self, widths, magnitude ? 32 - __builtin_clz(magnitude) : 0);
    if (width == 0)
        return code_symbol(self, &self->differences[0], difference);
    if (width == 32)
        return 0x80000000u;
    const int plain = (int)juml_max(width - MODELLED_BITS, 0);
    const uint32_t span = (1u << width) - 1;
    const uint32_t given = is_positive ? difference - 1 : difference + span;
    uint32_t place = code_symbol(self, &self->differences[width], given >> plain) << plain;
    place |= plain ? code_bits(self, plain, given) : 0;
    return place > span / 2 ? place + 1 : place - span;
}

static juml_status create_coder(coder **made)
{
    JUML_TRY(JUML_NEW(*made, 1));
    coder *self = *made;
    self->place = LAZ_TABLE_HEAD;
    self->range = UINT32_MAX;
    start_model(&self->widths[0], WIDTHS, SYMBOL_PRECISION);
    start_model(&self->widths[1], WIDTHS, SYMBOL_PRECISION);
    start_model(&self->differences[0], 2, BIT_PRECISION);
    for (int width = 1; width < WIDTHS; width++)
        start_model(&self->differences[width], 1u << juml_min(width, MODELLED_BITS), SYMBOL_PRECISION);
    return JUML_OK;
}

juml_status juml_laz_table_decode(const uint8_t *table, int64_t size, bool is_variable, uint32_t *numbers,
                                  int64_t count, bool *is_whole)
{
    coder *self = NULL;
    JUML_TRY(create_coder(&self));
    self->input = table;
    self->size = size;
    for (int i = 0; i < 4 && count > 0; i++)
        take_byte(self);
    uint32_t before[2] = {0, 0};
    for (int64_t i = 0; i < count && self->place <= size; i++) {
        const int64_t kind = is_variable ? i % 2 : 1;
        numbers[i] = before[kind] += code_difference(self, &self->widths[kind], 0);
    }
    *is_whole = self->place <= size;
    free(self);
    return JUML_OK;
}

/* Settles on a point inside the range, and adds the zeros that a decoder reads ahead. */
static void finish(coder *self)
{
    const bool is_wide = self->range > 2 * NARROWEST;
    narrow(self, is_wide ? NARROWEST : NARROWEST / 2, is_wide ? NARROWEST >> 1 : NARROWEST >> 9);
    for (int i = 0; i < 2 + is_wide; i++)
        self->output[self->place++] = 0;
}

juml_status juml_laz_table_encode(const uint32_t *sizes, int64_t count, uint8_t *table, int64_t *size)
{
    coder *self = NULL;
    JUML_TRY(create_coder(&self));
    self->output = table;
    juml_las_put(table, 4, 0);
    juml_las_put(table + LAZ_TABLE_COUNT, 4, count);
    for (int64_t i = 0; i < count; i++)
        code_difference(self, &self->widths[1], sizes[i] - (i ? sizes[i - 1] : 0));
    if (count > 0)
        finish(self);
    *size = self->place;
    free(self);
    return JUML_OK;
}

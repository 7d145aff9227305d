#include "formats/table/choice.h"

#include "base/memory.h"

#include <inttypes.h>

juml_status juml_choice_begin(const juml_table *table, const juml_names *names, juml_choice *choice)
{
    *choice = (juml_choice){.accepted = JUML_ANY_FORM};
    JUML_TRY(juml_columns_find(table, names, &choice->columns));
    JUML_TRY(JUML_NEW(choice->tallies, choice->columns.count));
    return JUML_NEW(choice->kept, choice->columns.count);
}

void juml_choice_clear(juml_choice *choice)
{
    free(choice->columns.items);
    free(choice->tallies);
    free(choice->kept);
}

static juml_tally tally_of_kept(const juml_choice *choice)
{
    juml_tally sum = {0};
    for (int64_t i = 0; i < choice->columns.count; i++)
        for (int form = 0; choice->kept[i] && form < JUML_FORM_COUNT; form++)
            sum.cells[form] += choice->tallies[i].cells[form];
    return sum;
}

/* 1.234 is doubtful only between semicolons, which is how countries with a decimal comma write. */
static char find_decimal(const juml_table *table, const juml_tally *sum)
{
    const int64_t *cells = sum->cells;
    if (table->options->decimal)
        return table->options->decimal;
    if (cells[JUML_FORM_POINT] > 0 || cells[JUML_FORM_COMMA] > 0)
        return cells[JUML_FORM_COMMA] > cells[JUML_FORM_POINT] ? ',' : '.';
    return cells[JUML_FORM_COMMA_OR_THOUSANDS] > 0 || table->dialect.separator == ';' ? 0 : '.';
}

static juml_storage find_storage(int64_t width, const juml_tally *sum)
{
    if (width != 1)
        return JUML_AS_REAL;
    if (!juml_tally_is_numeric(sum) && sum->cells[JUML_FORM_WORD] > 0)
        return JUML_AS_TEXT;
    const bool one_type_holds_all =
        sum->cells[JUML_FORM_NEGATIVE] == 0 || sum->cells[JUML_FORM_UNSIGNED] == 0;
    return one_type_holds_all && juml_tally_count(sum, ~JUML_INTEGERS) == 0 ? JUML_AS_INTEGER : JUML_AS_REAL;
}

bool juml_choice_revise(const juml_table *table, juml_choice *choice)
{
    const juml_columns *columns = &choice->columns;
    const juml_storage previous = choice->storage;
    bool changed = false;
    choice->width = 0;
    for (int64_t i = 0; i < columns->count; i++) {
        const bool kept =
            !columns->by_default || columns->count == 1 || juml_tally_is_numeric(&choice->tallies[i]);
        changed |= kept != choice->kept[i];
        choice->kept[i] = kept;
        choice->width += kept;
    }
    const juml_tally sum = tally_of_kept(choice);
    choice->decimal = find_decimal(table, &sum);
    choice->storage = find_storage(choice->width, &sum);
    return changed || choice->storage != previous;
}

int juml_choice_forms(const juml_choice *choice)
{
    if (choice->storage == JUML_AS_TEXT)
        return JUML_ANY_FORM;
    return JUML_ABSENT | JUML_INTEGERS | 1 << JUML_FORM_REAL | (choice->decimal == '.' ? JUML_POINTS : 0) |
           (choice->decimal == ',' ? JUML_COMMAS : 0);
}

bool juml_choice_has_strays(const juml_choice *choice)
{
    const juml_tally sum = tally_of_kept(choice);
    return juml_tally_count(&sum, ~juml_choice_forms(choice)) > 0;
}

static const char *explain_mark(const juml_choice *choice, juml_form form)
{
    if (!choice->decimal)
        return "could have decimals or a thousands separator; name the decimal mark with --decimal . or "
               "--decimal ,";
    if (juml_form_in(form, JUML_COMMAS))
        return "has a comma, but the decimal mark is a point (--decimal); use one mark throughout, and no "
               "thousands separators";
    return "has a point, but the decimal mark is a comma (--decimal); use one mark throughout, and no "
           "thousands separators";
}

static const char *explain_word(const juml_table *table, const juml_tally *column, int64_t row,
                                juml_form form)
{
    if (!juml_tally_is_numeric(column))
        return "is text, and a column of text can only be read by itself; leave it out";
    if (row == 0 && table->header.count == 0)
        return "is not a plain number; correct it, or use --header yes if this line names the columns";
    if (form == JUML_FORM_DECORATED)
        return "is not a plain number; save it like -1234.5, without thousands separators or other signs";
    if (row == 0)
        return "is not a number; correct it, or start the line with '# ' if it holds units or more names";
    return "is not a number; correct it, write NA if it is missing, or leave the column out";
}

juml_status juml_choice_refuse(const juml_table *table, const juml_choice *choice, int64_t index,
                               juml_mark row, const char *cell, juml_form form)
{
    const char *why = juml_form_in(form, JUML_NUMBERS)
                          ? explain_mark(choice, form)
                          : explain_word(table, &choice->tallies[index], row.row, form);
    const char *as_labels =
        choice->columns.count == 1 && !juml_form_in(form, JUML_NUMBERS)
            ? ". To have labels read as text, put a letter before those that are numbers, as in c1"
            : "";
    return juml_fail(JUML_ERROR_DATA, "%s, line %" PRId64 ", column %s: '%.60s' %s%s", table->path, row.line,
                     juml_columns_label(table, choice->columns.items[index]).text, cell, why, as_labels);
}

/* Plain text is usually expected to be left out. Columns that are empty, or have some numbers, are not. */
static juml_status list_surprises(const juml_table *table, const juml_choice *choice, juml_names *names)
{
    for (int64_t i = 0; i < choice->columns.count; i++) {
        const juml_tally *tally = &choice->tallies[i];
        if (!choice->kept[i] && (table->options->expects_all || tally->cells[JUML_FORM_WORD] == 0 ||
                                 juml_tally_count(tally, JUML_NUMERALS) > 0))
            JUML_TRY(juml_columns_add_name(table, choice->columns.items[i], names));
    }
    return JUML_OK;
}

static juml_status refuse_empty_choice(const juml_table *table, const juml_choice *choice)
{
    if (choice->columns.count == 0)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has no columns besides those that are set aside, such as labels", table->path);
    if (table->header.count == 0)
        return juml_fail(JUML_ERROR_DATA,
                         "%s has no columns of numbers; choose one by its number, or check --separator",
                         table->path);
    return juml_fail(JUML_ERROR_DATA, "%s has no columns of numbers; check --separator, or choose from: %s",
                     table->path, juml_names_list(&table->header).text);
}

juml_status juml_choice_review(const juml_table *table, const juml_choice *choice)
{
    if (choice->width == 0)
        return refuse_empty_choice(table, choice);
    if (choice->storage == JUML_AS_TEXT && tally_of_kept(choice).cells[JUML_FORM_MISSING] > 0)
        juml_warn(table->context,
                  "%s: in a column of text, NA and the like are words; empty those cells if they are missing",
                  table->path);
    juml_names names = {0};
    const juml_status status = list_surprises(table, choice, &names);
    if (status == JUML_OK && names.count > 0)
        juml_warn(table->context,
                  "%s: columns that are empty or have more words than numbers are left out: %s", table->path,
                  juml_names_list(&names).text);
    juml_names_clear(&names);
    return status;
}

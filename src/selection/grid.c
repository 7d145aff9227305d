/* The grid of parameters, and the two optimisers that walk it. */
#include "selection/search.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/shuffle.h"
#include "base/sized.h"

#include <stdio.h>

enum { PURPOSE_OF_TRIALS = 0x747269 };

juml_status juml_search_settings(const juml_search *search, const char *const *values,
                                 juml_settings *settings)
{
    JUML_TRY(juml_settings_preset(search->estimator->settings.algorithm, settings));
    JUML_TRY(juml_settings_assign(settings, &search->estimator->settings));
    for (int axis = 0; values && axis < search->axis_count; axis++)
        JUML_TRY(juml_settings_set(settings, search->axes[axis].parameter->name, values[axis]));
    return JUML_OK;
}

/* --- Axes. Each value is tried on scratch settings, which also give its one spelling. --- */

static juml_status add_value(juml_grid_axis *axis, char *text, juml_settings *scratch)
{
    char *end = text + strlen(text);
    text += strspn(text, " ([");
    while (end > text && strchr(" ,)]", end[-1]))
        *--end = '\0';
    JUML_TRY(juml_settings_set(scratch, axis->parameter->name, text));
    const char *spelling = juml_settings_find(scratch, axis->parameter->name)->text;
    return juml_names_find(&axis->values, spelling) < 0 ? juml_names_add(&axis->values, spelling) : JUML_OK;
}

static juml_status parse_list(juml_grid_axis *axis, char *text, juml_settings *scratch)
{
    int open = 0;
    for (char *at = text; *at; at++) {
        open += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (*at == ',' && open == 0) {
            *at = '\0';
            JUML_TRY(add_value(axis, text, scratch));
            text = at + 1;
        }
    }
    if (open != 0)
        return juml_fail(JUML_ERROR_ARGUMENT, "the brackets in the values of %s do not match",
                         axis->parameter->name);
    return add_value(axis, text, scratch);
}

static juml_status parse_range(juml_grid_axis *axis, char *text, char *dots, juml_settings *scratch)
{
    const char *name = axis->parameter->name;
    char *colon = strchr(dots, ':');
    axis->is_logarithmic = colon && strcmp(colon, ":log") == 0;
    if (axis->is_logarithmic)
        *colon = '\0';
    *dots = '\0';
    JUML_TRY(juml_settings_set(scratch, name, text));
    JUML_TRY(juml_settings_set(scratch, name, dots + 2));
    if (axis->parameter->type == JUML_PARAMETER_SWITCH || !juml_parse_real(text, &axis->low) ||
        !juml_parse_real(dots + 2, &axis->high) || axis->low > axis->high ||
        (axis->is_logarithmic && axis->low <= 0) || fmax(-axis->low, axis->high) > 1e15)
        return juml_fail(
            JUML_ERROR_ARGUMENT,
            "a range of %s goes from a number up to another below 1e15, and starts above 0 for :log", name);
    axis->is_whole = axis->parameter->type != JUML_PARAMETER_REAL;
    return JUML_OK;
}

static juml_status vary(juml_search *self, const char *name, char *text, juml_settings *scratch)
{
    JUML_TRY(juml_search_settings(self, NULL, scratch));
    const juml_setting *setting = juml_settings_find(scratch, name);
    if (!setting)
        return juml_settings_set(scratch, name, text); /* for its refusal */
    for (int i = 0; i < self->axis_count; i++)
        if (self->axes[i].parameter == setting->parameter)
            return juml_fail(JUML_ERROR_ARGUMENT, "%s is varied twice; give all its values at once", name);
    if (self->axis_count == JUML_MOST_AXES || self->count > 0)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "a search varies at most %d parameters, all named before it runs", JUML_MOST_AXES);
    juml_grid_axis *axis = &self->axes[self->axis_count];
    juml_names_clear(&axis->values);
    *axis = (juml_grid_axis){.parameter = setting->parameter};
    char *dots = strstr(text, "..");
    return dots ? parse_range(axis, text, dots, scratch) : parse_list(axis, text, scratch);
}

juml_status juml_search_vary(juml_search *search, const char *parameter, const char *values)
{
    if (!search)
        return juml_null_argument(__func__);
    juml_context *context = search->estimator->context;
    juml_settings scratch = {0};
    char *text = NULL;
    juml_status status =
        parameter && values ? juml_format(&text, "%s", values) : juml_null_argument(__func__);
    if (status == JUML_OK)
        status = vary(search, parameter, text, &scratch);
    juml_settings_clear(&scratch);
    free(text);
    JUML_TRY(juml_context_agree(context, status));
    const uint64_t hash = juml_hash_text(juml_hash_text(search->hash, parameter), values);
    JUML_TRY(juml_context_agree(context, juml_comm_require_same(&context->comm, hash, "the values to try")));
    search->hash = hash;
    search->axis_count++;
    return JUML_OK;
}

const char *juml_search_axis(const juml_search *search, int axis)
{
    return axis >= 0 && axis < search->axis_count ? search->axes[axis].parameter->name : NULL;
}

/* --- Points --- */

/* Infinite for a range that can only be drawn from. */
static double length_of(const juml_grid_axis *axis)
{
    if (axis->values.count > 0)
        return (double)axis->values.count;
    return axis->is_whole && !axis->is_logarithmic ? floor(axis->high - axis->low) + 1 : INFINITY;
}

static double count_points(const juml_search *self)
{
    double points = 1;
    for (int i = 0; i < self->axis_count; i++)
        points *= length_of(&self->axes[i]);
    return points;
}

static const char *value_at(const juml_grid_axis *axis, int64_t index, juml_spelling *room)
{
    *room = juml_spell_value(&(int64_t){(int64_t)axis->low + index}, JUML_INT64, 0);
    return axis->values.count > 0 ? axis->values.items[index] : room->text;
}

static juml_status propose_point(juml_search *self, int64_t point)
{
    const char *values[JUML_MOST_AXES];
    juml_spelling room[JUML_MOST_AXES];
    for (int i = self->axis_count - 1; i >= 0; i--) {
        const int64_t length = (int64_t)length_of(&self->axes[i]);
        values[i] = value_at(&self->axes[i], point % length, &room[i]);
        point /= length;
    }
    return juml_search_propose(self, values);
}

juml_status juml_grid_optimiser(juml_search *search, void *user)
{
    (void)user;
    for (juml_grid_axis *axis = search->axes; axis < search->axes + search->axis_count; axis++)
        axis->is_whole |= axis->low >= 1 && axis->low == floor(axis->low) &&
                          axis->high == floor(axis->high); /* such as max_features=2..6 */
    const double points = count_points(search);
    if (points > JUML_MOST_CANDIDATES)
        return juml_fail(JUML_ERROR_ARGUMENT,
                         "the grid has %s points; list fewer values, or draw some at random with --n-iter",
                         isinf(points) ? "a range of endless" : "more than 2^20");
    for (int64_t point = search->count; point < (int64_t)points; point++)
        JUML_TRY(propose_point(search, point));
    return JUML_OK;
}

/* A real is rounded to a thousandth of its range or less, to be easy to read. */
static const char *draw_value(const juml_grid_axis *axis, double share, juml_spelling *room)
{
    if (isfinite(length_of(axis)))
        return value_at(axis, (int64_t)(share * length_of(axis)), room);
    const double low = axis->low, high = axis->high + axis->is_whole;
    double value = axis->is_logarithmic
                       ? juml_exp(juml_log(low) + share * (juml_log(high) - juml_log(low)), true)
                       : low + share * (high - low);
    if (axis->is_whole) {
        *room = juml_spell_value(&(int64_t){(int64_t)fmin(fmax(value, low), axis->high)}, JUML_INT64, 0);
        return room->text;
    }
    int digits = 4;
    for (double span = high - low; digits < 17 && span < fabs(value) / 2;
         span *= 10) /* NOLINT(cert-flp30-c) */
        digits++;
    (void)snprintf(room->text, sizeof room->text, "%.*g", digits, value);
    *room = juml_spell_real(fmin(fmax(strtod(room->text, NULL), low), high));
    return room->text;
}

juml_status juml_random_optimiser(juml_search *search, void *user)
{
    juml_trials trials = {0};
    JUML_TRY(user ? JUML_TAKE_SIZED(juml_trials, user, &trials) : JUML_OK);
    if (trials.count < 1 || trials.count > JUML_MOST_CANDIDATES)
        return juml_fail(JUML_ERROR_ARGUMENT, "a random search draws 1 to 2^20 candidates");
    const double points = count_points(search);
    const bool is_countable = points < 0x1p53;
    const juml_shuffle order = juml_shuffle_of(juml_random_bits(trials.seed, PURPOSE_OF_TRIALS, 0),
                                               is_countable ? (int64_t)points : 1);
    for (int64_t trial = search->count; trial < (int64_t)fmin((double)trials.count, points); trial++) {
        const char *values[JUML_MOST_AXES];
        juml_spelling room[JUML_MOST_AXES];
        for (int i = 0; i < search->axis_count; i++)
            values[i] = draw_value(
                &search->axes[i],
                juml_random_real(trials.seed, PURPOSE_OF_TRIALS + 1 + (uint64_t)i, (uint64_t)trial),
                &room[i]);
        JUML_TRY(is_countable ? propose_point(search, juml_shuffled(&order, trial))
                              : juml_search_propose(search, values));
    }
    return JUML_OK;
}

// Uses each public macro from C++.
#include <juml/extension.h>
#include <juml/test.h>

#include <cstdlib>

struct buffer {
    double *values;
    int64_t count;
};

static juml_status allocate(buffer *self)
{
    JUML_TRY(JUML_NEW(self->values, self->count));
    return JUML_OK;
}

static void buffer_set_up(juml_context *context, buffer *self)
{
    self->count = juml_context_ranks(context);
    juml_assert_ok(allocate(self));
}

static void buffer_tear_down(buffer *self)
{
    std::free(self->values);
}

JUML_TEST_F(buffer, memory_starts_as_zeros)
{
    juml_assert_near(self->values[self->count - 1], 0, 0);
}

JUML_TEST_ALL(options_have_defaults)
{
    const juml_open_options options = JUML_OPEN_DEFAULTS;
    juml_dataset *absent = nullptr;
    juml_assert_fails(
        juml_dataset_open_with(context, juml_test_path("absent.h5"), nullptr, &options, &absent),
        JUML_ERROR_FILE, "absent.h5");
}

static juml_status count_rows(juml_fitting *fit)
{
    *static_cast<int64_t *>(juml_model_state(fit->model, 0)) = fit->rows;
    return JUML_OK;
}

JUML_TEST(an_algorithm_can_be_added)
{
    static const juml_state_entry states[] = {{"count", JUML_INT64, {}}, {}};
    static juml_algorithm counter = {};
    counter.version = JUML_EXTENSION_VERSION;
    counter.name = "counter";
    counter.summary = "Counts the rows.";
    counter.kind = JUML_TRANSFORMER;
    counter.states = states;
    counter.begin = count_rows;
    juml_assert_ok(juml_algorithm_register(&counter));

    const double heights[] = {0, 1, 10};
    juml_dataset *samples = juml_test_dataset(context, heights, JUML_FLOAT64, 3, 1);
    juml_estimator *estimator = nullptr;
    juml_assert_ok(juml_estimator_create(context, "counter", &estimator));
    juml_assert_ok(juml_fit(estimator, samples, nullptr));
    assert_int_equal(*static_cast<int64_t *>(juml_estimator_state(estimator, "count")->values), 3);
    juml_estimator_destroy(estimator);
    juml_dataset_destroy(samples);
}

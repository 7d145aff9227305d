/* Saving and loading models. test_model_layout.py edits the files with h5py. */
#include "file_checks.h"

#include "data/dataset.h"

enum { ROWS = 6 };

static const double values[ROWS * 2] = {0, 1, 2, 3, 10, 9, 12, 14, 20, 1, 24, 2};

typedef struct fitted {
    juml_dataset *samples;
    juml_estimator *gnb, *kmeans; /* between them they have every part of a model */
    const char *path;             /* gnb is saved there */
} fitted;

static void fitted_set_up(juml_context *context, fitted *self)
{
    static const char *const words[ROWS] = {"crop", "crop", "forêt", "forêt", "urban", "urban"};
    juml_dataset *labels = NULL;
    juml_assert_ok(juml_dataset_wrap_text(context, words, juml_context_rank(context) ? 0 : ROWS, &labels));
    self->samples = juml_test_dataset(context, values, JUML_FLOAT64, ROWS, 2);
    juml_assert_ok(juml_names_split(&self->samples->source->schema.column_names, "red,near infrared", ','));
    juml_assert_ok(juml_estimator_create(context, "gnb", &self->gnb));
    juml_assert_ok(juml_estimator_set(self->gnb, "scale", "standard"));
    juml_assert_ok(juml_fit(self->gnb, self->samples, labels));
    juml_assert_ok(juml_estimator_create(context, "kmeans", &self->kmeans));
    juml_assert_ok(juml_estimator_set(self->kmeans, "n_clusters", "2"));
    juml_assert_ok(juml_estimator_set(self->kmeans, "init", "0.1,1;20,1e-7"));
    juml_assert_ok(juml_fit(self->kmeans, self->samples, NULL));
    juml_dataset_destroy(labels);
    self->path = juml_test_path("model.h5");
    juml_assert_ok(juml_estimator_save(self->gnb, self->path));
}

static void fitted_tear_down(fitted *self)
{
    juml_estimator_destroy(self->gnb);
    juml_estimator_destroy(self->kmeans);
    juml_dataset_destroy(self->samples);
}

static void assert_same_model(const juml_estimator *a, const juml_estimator *b)
{
    assert_int_equal(juml_estimator_digest(a), juml_estimator_digest(b));
    for (int i = 0; juml_estimator_feature_name(a, i); i++)
        assert_string_equal(juml_estimator_feature_name(a, i), juml_estimator_feature_name(b, i));
    const juml_state *state = NULL;
    for (int i = 0; (state = juml_estimator_state_at(a, i)); i++)
        assert_memory_equal(state->values, juml_estimator_state_at(b, i)->values,
                            (size_t)(state->shape[0] * state->shape[1]) * sizeof(double));
    const juml_parameter *parameter = NULL;
    for (int i = 0; (parameter = juml_algorithm_parameter(juml_estimator_algorithm(a), i)); i++)
        assert_string_equal(juml_estimator_get(a, parameter->name), juml_estimator_get(b, parameter->name));
}

static void assert_round_trip(const juml_estimator *saved, juml_dataset *samples, const char *path)
{
    juml_estimator *loaded = NULL;
    juml_assert_ok(juml_estimator_save(saved, path));
    juml_assert_ok(juml_estimator_load(juml_dataset_context(samples), path, &loaded));
    assert_same_model(saved, loaded);
    int64_t labels[2][ROWS * 3] = {{0}};
    for (int i = 0; i < 2; i++) {
        juml_dataset *predicted = NULL;
        juml_assert_ok(juml_predict(i ? loaded : saved, samples, &predicted));
        juml_assert_ok(juml_dataset_read(predicted, 0, ROWS, labels[i]));
        juml_dataset_destroy(predicted);
    }
    assert_memory_equal(labels[0], labels[1], sizeof labels[0]);
    juml_estimator_destroy(loaded);
}

JUML_TEST_F(fitted, a_model_that_replaces_another_loads_as_itself)
{
    assert_round_trip(self->kmeans, self->samples, self->path);
    assert_round_trip(self->gnb, self->samples, self->path);
    assert_true(juml_context_seconds(context, JUML_PHASE_READ) > 0);
    assert_true(juml_context_seconds(context, JUML_PHASE_WRITE) > 0);
}

JUML_TEST_F(fitted, classes_keep_their_form_and_type)
{
    static const uint64_t huge[] = {0, 0, UINT64_MAX, UINT64_MAX, 7, 7};
    static const float whole[] = {-3, -3, 1, 1, 5, 5};
    static const int8_t one_hot[] = {1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1};
    juml_dataset *labels[] = {juml_test_dataset(context, huge, JUML_UINT64, ROWS, 1),
                              juml_test_dataset(context, whole, JUML_FLOAT32, ROWS, 1),
                              juml_test_dataset(context, one_hot, JUML_INT8, ROWS, 3)};
    for (int i = 0; i < 3; i++) {
        juml_assert_ok(juml_fit(self->gnb, self->samples, labels[i]));
        assert_round_trip(self->gnb, self->samples, self->path);
        juml_dataset_destroy(labels[i]);
    }
}

JUML_TEST_F(fitted, a_loaded_model_saves_to_the_same_bytes)
{
    const contents first = read_file(self->path);
    juml_estimator *loaded = NULL;
    juml_assert_ok(juml_estimator_load(context, self->path, &loaded));
    juml_assert_ok(juml_estimator_save(loaded, juml_test_path("again.h5")));
    assert_file_holds(juml_test_path("again.h5"), first);
    juml_estimator_destroy(loaded);
    free(first.bytes);
}

/* Returns whether the damage was noticed. If it was not, it must be harmless. */
static bool try_damaged(juml_context *alone, const juml_estimator *saved, const char *path, contents file)
{
    juml_estimator *loaded = NULL;
    write_file(path, file.bytes, file.size);
    const juml_status status = juml_estimator_load(alone, path, &loaded);
    if (status == JUML_OK)
        assert_same_model(saved, loaded);
    else
        juml_assert_fails(status, JUML_ERROR_FILE, "damaged");
    juml_estimator_destroy(loaded);
    return status != JUML_OK;
}

/* Each rank count tries other bytes and other bits. JUML_TEST_EVERY_BYTE=1 leaves none out. */
static void damage_all_over(juml_context *context, const juml_estimator *saved, const char *path)
{
    juml_assert_ok(juml_estimator_save(saved, path));
    const contents file = read_file(path);
    char name[32];
    (void)snprintf(name, sizeof name, "damaged%d.h5", juml_context_rank(context));
    const char *own = juml_test_path(name);
    juml_context *alone = NULL;
    juml_assert_ok(juml_context_create(JUML_BACKEND_CPU, MPI_COMM_SELF, &alone));
    const size_t ranks = (size_t)juml_context_ranks(context);
    const size_t stride = getenv("JUML_TEST_EVERY_BYTE") ? 1 : 29;
    int noticed = 0;
    for (size_t at = ranks % stride + stride * juml_context_rank(context); at < file.size;
         at += stride * ranks) {
        const unsigned char flip = at % 3 ? 1U << juml_random_bits(ranks, 0, at) % 8 : 0xff;
        file.bytes[at] ^= flip;
        noticed += try_damaged(alone, saved, own, file);
        file.bytes[at] ^= flip;
        assert_true(try_damaged(alone, saved, own, (contents){file.bytes, at ? at : 1}));
    }
    assert_true(noticed > 0);
    juml_context_destroy(alone);
    free(file.bytes);
}

JUML_TEST_F(fitted, a_flipped_byte_or_a_lost_end_is_noticed_or_harmless)
{
    damage_all_over(context, self->gnb, self->path);
    damage_all_over(context, self->kmeans, self->path);
}

JUML_TEST_F(fitted, models_and_data_are_told_apart)
{
    const char *data = juml_test_path("data.h5");
    bool answer = false;
    juml_estimator *loaded = NULL;
    juml_assert_ok(juml_dataset_save(self->samples, data, NULL));
    juml_assert_ok(juml_file_is_model(context, self->path, &answer));
    assert_true(answer);
    juml_assert_ok(juml_file_is_model(context, data, &answer));
    assert_false(answer);
    juml_assert_fails(juml_estimator_load(context, data, &loaded), JUML_ERROR_FILE, "not a juml model");
    juml_assert_fails(juml_estimator_load(context, juml_test_path("absent"), &loaded), JUML_ERROR_FILE,
                      "No such file");
    juml_assert_ok(juml_estimator_check_save(context, self->path, &answer));
    assert_true(answer);
    juml_assert_fails(juml_estimator_check_save(context, data, &answer), JUML_ERROR_FILE, "holds HDF5 data");
    juml_assert_fails(juml_estimator_save(self->gnb, data), JUML_ERROR_FILE, "holds HDF5 data");
}

JUML_TEST_F(fitted, a_full_disk_or_a_missing_folder_changes_nothing)
{
    const contents before = read_file(self->path);
    const rlim_t previous = limit_file_size(1000);
    const juml_status status = juml_estimator_save(self->kmeans, self->path);
    limit_file_size(previous);
    juml_assert_fails(status, JUML_ERROR_FILE, "File too large");
    bool replaces = false;
    const char *nowhere = juml_test_path("absent/model.h5");
    juml_assert_fails(juml_estimator_check_save(context, nowhere, &replaces), JUML_ERROR_FILE, "folder");
    juml_assert_fails(juml_estimator_save(self->kmeans, nowhere), JUML_ERROR_FILE, "folder");
    assert_file_holds(self->path, before);
    assert_no_drafts();
    free(before.bytes);
}

JUML_TEST_F(fitted, any_allocation_may_fail_on_one_rank)
{
    juml_estimator *loaded = NULL;
    bool is_saved = false;
    for (int64_t n = 1; !loaded; n++) {
        juml_inject_fault(JUML_FAULT_ALLOCATION, juml_context_rank(context) == 0 ? n : 0);
        const juml_status status = is_saved ? juml_estimator_load(context, self->path, &loaded)
                                            : juml_estimator_save(self->gnb, self->path);
        juml_inject_fault(JUML_FAULT_ALLOCATION, 0);
        assert_true(status == JUML_OK || status == JUML_ERROR_MEMORY);
        if (status == JUML_OK)
            is_saved = true, n = 0;
    }
    assert_same_model(self->gnb, loaded);
    assert_no_drafts();
    juml_estimator_destroy(loaded);
}

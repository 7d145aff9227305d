#include "../scope.h"

#include "data/dataset.h"

enum { MOST_RANKS = 64 };

JUML_TEST(rows_follow_the_weights)
{
    const int rank = juml_context_rank(context), ranks = juml_context_ranks(context);
    const int64_t total = (int64_t)ranks * (ranks + 1) / 2;
    int64_t offsets[MOST_RANKS + 1];
    assert_true(ranks <= MOST_RANKS);
    juml_assert_near(juml_context_share(context, 0), 1.0 / ranks, 0);
    const double units[] = {1, 0x1p1016, 0x1p-1074};
    for (int i = 0; i < JUML_LENGTH(units); i++) {
        juml_assert_ok(juml_context_set_weight(context, (rank + 1) * units[i]));
        juml_context_partition(context, 10 * total, offsets);
        assert_int_equal(offsets[rank + 1] - offsets[rank], 10 * (rank + 1));
        juml_assert_near(juml_context_share(context, rank), (rank + 1.0) / (double)total, 1e-15);
        juml_context_partition(context, JUML_MAX_ROWS - 1, offsets);
        assert_true(offsets[0] == 0 && offsets[ranks] == JUML_MAX_ROWS - 1);
    }
    assert_true(juml_context_share(context, ranks) == 0);
}

JUML_TEST(bad_weights_fail_on_all_ranks_and_change_nothing)
{
    const bool last = juml_context_rank(context) == juml_context_ranks(context) - 1;
    const double bad[] = {-1, NAN, INFINITY};
    for (int i = 0; i < JUML_LENGTH(bad); i++)
        juml_assert_fails(juml_context_set_weight(context, last ? bad[i] : 1), JUML_ERROR_ARGUMENT,
                          "not negative");
    juml_assert_fails(juml_context_set_weight(context, 0), JUML_ERROR_ARGUMENT,
                      "every rank has the weight 0");
    juml_assert_near(juml_context_share(context, 0), 1.0 / juml_context_ranks(context), 0);
}

JUML_TEST_ALL_F(scope, a_file_is_dealt_by_weight_and_gives_the_same_model)
{
    enum { ROWS = 900, COLUMNS = 3 };
    const int rank = juml_context_rank(context);
    const char *path = juml_test_path("rows.h5");
    juml_dataset *equal = typed(self, JUML_FLOAT64, blobs(self, 1, ROWS, COLUMNS), ROWS, COLUMNS);
    juml_estimator *kmeans = fitted(ESTIMATOR("kmeans", "n_clusters", "4", "max_iter", "3"), equal, NULL);
    const uint64_t digest = juml_estimator_digest(kmeans);
    juml_assert_ok(juml_dataset_save(equal, path, "rows"));
    for (int measured = 0; measured < 2; measured++) {
        juml_assert_ok(measured ? juml_context_measure_weights(context)
                                : juml_context_set_weight(context, rank % 3 == 1 ? 0 : 1 + rank));
        juml_assert_ok(juml_dataset_open(context, path, "rows", place(self)));
        assert_int_equal(juml_estimator_digest(fitted(kmeans, latest(self), NULL)), digest);
        const double share = juml_context_share(context, rank);
        assert_true((share == 0) == (!measured && rank % 3 == 1));
        juml_assert_near((double)juml_source_held(latest(self)->source), share * ROWS, share > 0);
    }
}

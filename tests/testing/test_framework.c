#include <juml/test.h>

#include <stdio.h>
#include <unistd.h>

typedef struct ramp {
    double values[5];
    juml_dataset *dataset;
} ramp;

static void ramp_set_up(juml_context *context, ramp *self)
{
    assert_null(self->dataset);
    for (int i = 0; i < 5; i++)
        self->values[i] = i * i;
    self->dataset = juml_test_dataset(context, self->values, JUML_FLOAT64, 5, 1);
}

static void ramp_tear_down(ramp *self)
{
    juml_dataset_destroy(self->dataset);
}

JUML_TEST_ALL_F(ramp, the_shares_make_up_the_matrix)
{
    double values[5];
    assert_int_equal(juml_dataset_rows(self->dataset), 5);
    juml_assert_ok(juml_dataset_read(self->dataset, 0, 5, values));
    assert_memory_equal(values, self->values, sizeof values);
}

static void leave_a_file(juml_context *context)
{
    assert_int_equal(access(juml_test_path("note"), F_OK), -1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (juml_context_rank(context) == 0) {
        FILE *file = fopen(juml_test_path("note"), "w");
        assert_non_null(file);
        assert_int_equal(fclose(file), 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    assert_int_equal(access(juml_test_path("note"), F_OK), 0);
}

JUML_TEST(the_ranks_share_the_folder)
{
    leave_a_file(context);
}

JUML_TEST(the_next_test_finds_it_empty)
{
    leave_a_file(context);
}

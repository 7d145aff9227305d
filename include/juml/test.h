/* Tests that are written once and run on every back end and on any number of ranks. Link with juml::test,
 * which provides main(). All of cmocka's assertions work.
 *
 *     JUML_TEST_ALL(wrapping_keeps_the_rows)
 *     {
 *         juml_dataset *data = juml_test_dataset(context, (double[]){0, 1, 10}, JUML_FLOAT64, 3, 1);
 *         ...
 *
 * A failure on one rank ends the whole program, since the others could wait for that rank for ever. */
#ifndef JUML_TEST_H
#define JUML_TEST_H

#include <juml/juml.h>

#include <setjmp.h>
#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

/* The body that follows has a fresh `juml_context *context` on MPI_COMM_WORLD. It runs on the CPU back end,
 * or once on each back end that is available. */
#define JUML_TEST(name) JUML_TEST_DEFINE(name, false)
#define JUML_TEST_ALL(name) JUML_TEST_DEFINE(name, true)

/* The same with `fixture *self`, which starts zeroed. fixture_set_up(context, self) runs before the body and
 * fixture_tear_down(self) after it. */
#define JUML_TEST_F(fixture, name) JUML_TEST_DEFINE_F(fixture, name, false)
#define JUML_TEST_ALL_F(fixture, name) JUML_TEST_DEFINE_F(fixture, name, true)

#define juml_assert_ok(call) juml_test_check_status(call, JUML_OK, "", #call, __FILE__, __LINE__)

/* The call gives `status`, and its message contains `part`. */
#define juml_assert_fails(call, status, part) \
    juml_test_check_status(call, status, part, #call, __FILE__, __LINE__)

/* The two differ by at most `tolerance`. NaN is near nothing. */
#define juml_assert_near(actual, expected, tolerance) \
    juml_test_check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)

/* A path in a folder that the ranks share and that is empty when the test begins. Both last until it ends. */
JUML_API const char *juml_test_path(const char *name);

/* COLLECTIVE. Wraps this rank's equal share of a matrix that every rank holds. The caller destroys it. */
JUML_API juml_dataset *juml_test_dataset(juml_context *context, const void *all_values, juml_type type,
                                         int64_t rows, int64_t columns);

/* COLLECTIVE, with a test's own context. Checks that a registered algorithm keeps juml's promises, on made-up
 * rows in three classes: the same model, datasets and outputs on any ranks and threads and after loading, and
 * the same failure on all ranks for each allocation or read that fails on one. `settings` holds parameters'
 * names and values in turn and then NULL, or is NULL. Its time goes with the square of a fit's allocations.
 */
JUML_API void juml_test_conformance(juml_context *context, const char *algorithm,
                                    const char *const *settings);

typedef enum juml_fault { JUML_FAULT_ALLOCATION = 0, JUML_FAULT_READ = 1 } juml_fault;

/* Makes this process's n-th allocation or read of data from now fail, or none for 0. Returns what was left of
 * the previous count, which is 0 if that failure took place. */
JUML_API int64_t juml_inject_fault(juml_fault fault, int64_t n);

/* What follows serves the macros. */

typedef struct juml_test {
    const char *name;
    void (*body)(juml_context *context);
    bool on_all_backends;
    struct juml_test *next;
} juml_test;

JUML_API void juml_test_register(juml_test *test);
JUML_API void juml_test_check_status(juml_status actual, juml_status expected, const char *part,
                                     const char *call, const char *file, int line);
JUML_API void juml_test_check_near(double actual, double expected, double tolerance, const char *expression,
                                   const char *file, int line);

#define JUML_TEST_DEFINE(name, on_all_backends)                                        \
    static void juml_test_body_##name(juml_context *context);                          \
    __attribute__((constructor)) static void juml_test_register_##name(void)           \
    {                                                                                  \
        static juml_test test = {#name, juml_test_body_##name, on_all_backends, NULL}; \
        juml_test_register(&test);                                                     \
    }                                                                                  \
    static void juml_test_body_##name(__attribute__((unused)) juml_context *context)

#ifdef __cplusplus
#define JUML_TEST_ZEROS
#else
#define JUML_TEST_ZEROS 0
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): `fixture` is a type */
#define JUML_TEST_DEFINE_F(fixture, name, on_all_backends)                           \
    static void juml_test_with_##name(juml_context *context, fixture *self);         \
    JUML_TEST_DEFINE(name, on_all_backends)                                          \
    {                                                                                \
        fixture self = {JUML_TEST_ZEROS};                                            \
        fixture##_set_up(context, &self);                                            \
        juml_test_with_##name(context, &self);                                       \
        fixture##_tear_down(&self);                                                  \
    }                                                                                \
    static void juml_test_with_##name(__attribute__((unused)) juml_context *context, \
                                      __attribute__((unused)) fixture *self)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

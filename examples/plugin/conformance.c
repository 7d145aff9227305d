/* The plug-in keeps juml's promises: the same bytes on any ranks, checkpoints, and no hang on any failure. */
#include <juml/test.h>

JUML_TEST(fuzzy_cmeans_conforms)
{
    juml_assert_ok(juml_load_plugin(PLUGIN));
    juml_test_conformance(context, "fuzzy_cmeans",
                          (const char *const[]){"n_clusters", "3", "max_iter", "3", NULL});
}

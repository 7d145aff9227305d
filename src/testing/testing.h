/* The parts of the test runner. They use the public API alone. */
#ifndef JUML_TESTING_TESTING_H
#define JUML_TESTING_TESTING_H

#include <juml/test.h>

/* Prints the message with this rank's number and ends every rank. */
_Noreturn void juml_test_abort(const char *format, ...) JUML_PRINTF(1);

/* Runs a test's body under cmocka, and ends every rank if it fails here. False if it called skip(). */
bool juml_test_guard(const juml_test *test, const char *title, juml_context *context);

/* Says what the test is doing, for the report of a crash. */
void juml_test_note(const char *note);

/* COLLECTIVE. Make and remove the folder of juml_test_path(). */
void juml_test_scratch_open(void);
void juml_test_scratch_close(void);

#endif

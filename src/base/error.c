#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

juml_error *juml_thread_error(void)
{
    static _Thread_local juml_error error;
    return &error;
}

const char *juml_last_error(void)
{
    return juml_thread_error()->message;
}

juml_status juml_fail(juml_status status, const char *format, ...)
{
    juml_error *last = juml_thread_error();
    juml_error error = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    if (length >= JUML_MESSAGE_SIZE)
        memcpy(error.message + JUML_MESSAGE_SIZE - sizeof "...", "...", sizeof "...");

    /* A message that shrinks without the last one quotes it. It is then the same failure, and if the ranks
     * have agreed on that, this one must not wait to agree again. */
    last->message[0] = '\0';
    va_start(arguments, format);
    error.agreed_on = vsnprintf(NULL, 0, format, arguments) < length ? last->agreed_on : NULL;
    va_end(arguments);
    *last = error;
    return status;
}

const char *juml_version(void)
{
    return JUML_VERSION;
}

juml_status juml_null_argument(const char *function)
{
    return juml_fail(JUML_ERROR_ARGUMENT, "%s was given NULL", function);
}

/* How calls succeed and fail. */
#ifndef JUML_STATUS_H
#define JUML_STATUS_H

#define JUML_VERSION "0.1.0"

#ifdef __cplusplus
#define JUML_API extern "C" __attribute__((visibility("default")))
#else
#define JUML_API __attribute__((visibility("default")))
#endif

#define JUML_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum juml_status {
    JUML_OK = 0,
    JUML_ERROR_ARGUMENT = 1, /* the call is wrong, whatever the data */
    JUML_ERROR_DATA = 2,     /* the values or their shape do not suit the job */
    JUML_ERROR_FILE = 3,     /* a file is missing, damaged or cannot be written */
    JUML_ERROR_MEMORY = 4,
    JUML_ERROR_BACKEND = 5, /* a device is absent or lost */
    JUML_ERROR_MPI = 6,
    JUML_STOPPED = 7 /* the progress handler asked to stop */
} juml_status;

/* Returns from the calling function with the status of a call that failed. */
#define JUML_TRY(call)                              \
    do {                                            \
        const juml_status juml_try_status = (call); \
        if (juml_try_status != JUML_OK)             \
            return juml_try_status;                 \
    } while (0)

/* The message of this thread's last failure. It is valid until the thread's next call into the library. */
JUML_API const char *juml_last_error(void);

/* Records a new failure's message and returns `status`. To add to the message of a failure that a collective
 * call returned, pass juml_last_error() among the arguments: only then does it stay the failure that all
 * ranks know of. */
JUML_API juml_status juml_fail(juml_status status, const char *format, ...) JUML_PRINTF(2);

/* The version of the library that is running; JUML_VERSION is that of the headers. */
JUML_API const char *juml_version(void);

#endif

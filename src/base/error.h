/* The calling thread's last failure. */
#ifndef JUML_BASE_ERROR_H
#define JUML_BASE_ERROR_H

#include <juml/status.h>

enum { JUML_MESSAGE_SIZE = 1024 };

typedef struct juml_error {
    juml_status status;
    char message[JUML_MESSAGE_SIZE];
    const void *agreed_on; /* the communicator whose ranks all know of it, if any */
} juml_error;

juml_error *juml_thread_error(void);

/* What a public call says to a NULL handle. It cannot tell the other ranks. */
juml_status juml_null_argument(const char *function);

#endif

/* Opening a back end. */
#ifndef JUML_BACKEND_BACKEND_H
#define JUML_BACKEND_BACKEND_H

#include "backend/kernels.h"

/* `host_rank` numbers the ranks of one host, so that they can take different devices. */
juml_status juml_device_open(juml_backend backend, int host_rank, juml_device **device);

#endif

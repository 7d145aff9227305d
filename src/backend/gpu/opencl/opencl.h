/* The parts of the OpenCL module. It does not link with the library, so it allocates with the C library. */
#ifndef JUML_BACKEND_GPU_OPENCL_OPENCL_H
#define JUML_BACKEND_GPU_OPENCL_OPENCL_H

#include "backend/gpu/runtime.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* The context and the program are made on first use, and last as long as the process. */
typedef struct opencl_device {
    cl_device_id id;
    bool is_processor;
    cl_context context;
    cl_program program;
} opencl_device;

extern gpu_fail_function *opencl_fail;

/* The kernels' files, joined by the build. */
extern const unsigned char opencl_source[];

juml_status opencl_check(cl_int code, const char *action);

/* Cut to fit, and empty if the driver does not say. */
void opencl_text(cl_device_id id, cl_device_info what, char *text, size_t size);

juml_status opencl_list(opencl_device *devices, gpu_facts *facts, int *count);

/* Makes the context and the program unless they are there. */
juml_status opencl_prepare(opencl_device *device);

#endif

/* Finds the devices of all platforms, and what keeps any from giving the reference's results. */
#include "backend/gpu/opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };

void opencl_text(cl_device_id id, cl_device_info what, char *text, size_t size)
{
    size_t length = 0;
    char *whole = clGetDeviceInfo(id, what, 0, NULL, &length) == CL_SUCCESS ? calloc(length + 1, 1) : NULL;
    const bool known = whole && clGetDeviceInfo(id, what, length, whole, NULL) == CL_SUCCESS;
    (void)snprintf(text, size, "%s", known ? whole : "");
    free(whole);
}

/* Of 32 or 64 bits; 0 if the driver does not say. */
static uint64_t number(cl_device_id id, cl_device_info what)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t size = 0;
    if (clGetDeviceInfo(id, what, sizeof value, &value, &size) != CL_SUCCESS)
        return 0;
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static const char *problem_of(cl_device_id id)
{
    const uint64_t exact = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    char extensions[1 << 14];
    opencl_text(id, CL_DEVICE_EXTENSIONS, extensions, sizeof extensions);
    if (!number(id, CL_DEVICE_AVAILABLE) || !number(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has it switched off, or has no compiler";
    if ((number(id, CL_DEVICE_DOUBLE_FP_CONFIG) & exact) != exact)
        return "it has no float64 arithmetic";
    if ((number(id, CL_DEVICE_SINGLE_FP_CONFIG) & exact) != exact)
        return "it does not keep subnormal float32 values";
    if (!strstr(extensions, "cl_khr_int64_base_atomics") ||
        !strstr(extensions, "cl_khr_int64_extended_atomics"))
        return "it has no 64-bit atomic operations";
    if (number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE) < THREADS ||
        number(id, CL_DEVICE_LOCAL_MEM_SIZE) < GPU_LOCAL_BYTES)
        return "it has no work-groups of 256 threads with 32 KiB of local memory";
    if (!number(id, CL_DEVICE_ENDIAN_LITTLE) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return "its byte order is not the host's";
    return "";
}

static void describe(cl_device_id id, gpu_facts *facts)
{
    const uint64_t type = number(id, CL_DEVICE_TYPE);
    opencl_text(id, CL_DEVICE_NAME, facts->name, sizeof facts->name);
    (void)snprintf(facts->problem, sizeof facts->problem, "%s", problem_of(id));
    if ((type & CL_DEVICE_TYPE_CPU) || !(type & CL_DEVICE_TYPE_GPU))
        facts->kind = GPU_PROCESSOR;
    else
        facts->kind = number(id, CL_DEVICE_HOST_UNIFIED_MEMORY) ? GPU_INTEGRATED : GPU_DISCRETE;
    facts->units = (int)number(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    facts->memory = (int64_t)number(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts->largest_buffer = (int64_t)number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

juml_status opencl_list(opencl_device *devices, gpu_facts *facts, int *count)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS || platform_count == 0)
        return opencl_fail(JUML_ERROR_BACKEND, "no OpenCL driver is installed");
    *count = 0;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id ids[GPU_MAX_DEVICES];
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, GPU_MAX_DEVICES, ids, &found) != CL_SUCCESS)
            continue; /* a driver without its hardware */
        for (cl_uint i = 0; i < found && *count < GPU_MAX_DEVICES; i++, ++*count) {
            describe(ids[i], &facts[*count]);
            devices[*count] = (opencl_device){
                .id = ids[i], .is_processor = number(ids[i], CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU};
        }
    }
    return JUML_OK;
}

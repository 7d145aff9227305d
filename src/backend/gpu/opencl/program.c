/* Compiles the kernels for a device, or takes them from the cache. */
#include "backend/gpu/opencl/opencl.h"

#include "backend/gpu/opencl/cache.h"
#include "base/hash.h"

#include <pthread.h>
#include <stdlib.h>

enum { PATIENCE_SECONDS = 90 };

static const char *options_of(const opencl_device *device)
{
    return device->is_processor ? "-cl-std=CL1.2 -w -DON_PROCESSOR" : "-cl-std=CL1.2 -w";
}

static uint64_t key_of(const opencl_device *device)
{
    const cl_device_info facts[] = {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    uint64_t key =
        juml_hash_text(juml_hash_text(JUML_HASH_START, (const char *)opencl_source), options_of(device));
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        char text[1024];
        opencl_text(device->id, facts[i], text, sizeof text);
        key = juml_hash_text(key, text);
    }
    return key;
}

static cl_int build(const opencl_device *device, cl_program program)
{
    return clBuildProgram(program, 1, &device->id, options_of(device), NULL, NULL);
}

static bool load(opencl_device *device, const cache_entry *entry)
{
    size_t size = 0;
    const unsigned char *bytes = juml_cache_read(entry, &size);
    cl_program program =
        bytes ? clCreateProgramWithBinary(device->context, 1, &device->id, &size, &bytes, NULL, NULL) : NULL;
    free((void *)bytes);
    if (program && build(device, program) == CL_SUCCESS)
        device->program = program;
    else if (program)
        (void)clReleaseProgram(program);
    return device->program != NULL;
}

static void store(cl_program program, const cache_entry *entry)
{
    size_t size = 0;
    (void)clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *bytes = size > 0 ? malloc(size) : NULL;
    if (bytes && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL) == CL_SUCCESS)
        juml_cache_write(entry, bytes, size);
    free(bytes);
}

static juml_status refuse(const opencl_device *device, cl_program program, cl_int code)
{
    size_t size = 0;
    (void)clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        (void)clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const juml_status status =
        opencl_fail(JUML_ERROR_BACKEND, "its driver cannot compile the kernels (OpenCL error %d): %s", code,
                    log ? log : "");
    free(log);
    (void)clReleaseProgram(program);
    return status;
}

static juml_status compile(opencl_device *device, const cache_entry *entry)
{
    const char *source = (const char *)opencl_source;
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    JUML_TRY(opencl_check(code, "reading the kernels"));
    code = build(device, program);
    if (code != CL_SUCCESS)
        return refuse(device, program, code);
    device->program = program;
    if (entry->lock >= 0) /* otherwise the cache cannot be written either */
        store(program, entry);
    return JUML_OK;
}

static juml_status prepare(opencl_device *device)
{
    cl_int code = CL_SUCCESS;
    if (!device->context)
        device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    JUML_TRY(opencl_check(code, "making a context"));
    cache_entry entry;
    juml_cache_open(key_of(device), &entry);
    if (load(device, &entry))
        return JUML_OK;
    juml_cache_claim(&entry, PATIENCE_SECONDS);
    const juml_status status = load(device, &entry) ? JUML_OK : compile(device, &entry);
    juml_cache_close(&entry);
    return status;
}

juml_status opencl_prepare(opencl_device *device)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    const juml_status status = device->program ? JUML_OK : prepare(device);
    pthread_mutex_unlock(&mutex);
    return status;
}

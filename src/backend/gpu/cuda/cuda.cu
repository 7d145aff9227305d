/* The CUDA module. */
#include "backend/gpu/kernels/dialect.h"
#include "backend/gpu/runtime.h"

#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/gpu/kernels/rows.cl"

#include "backend/gpu/kernels/columns.cl"
#include "backend/gpu/kernels/layers.cl"
#include "backend/gpu/kernels/measures.cl"
#include "backend/gpu/kernels/neighbours.cl"
#include "backend/gpu/kernels/probe.cl"
#include "backend/gpu/kernels/search.cl"
#include "backend/gpu/kernels/seeds.cl"
#include "backend/gpu/kernels/trees.cl"

struct gpu_queue {
    int device;
    cudaStream_t stream;
};

static gpu_fail_function *fail;

#define ADDRESS(name) (const void *)name,
static const void *const kernels[] = {GPU_FOR_KERNELS(ADDRESS)};

static juml_status check(cudaError_t code)
{
    if (code == cudaSuccess)
        return JUML_OK;
    (void)cudaGetLastError(); /* so that it is not reported again */
    return fail(code == cudaErrorMemoryAllocation ? JUML_ERROR_MEMORY : JUML_ERROR_BACKEND, "%s",
                cudaGetErrorString(code));
}

static juml_status list_devices(gpu_facts *facts, int *count)
{
    static const int architectures[] = {__CUDA_ARCH_LIST__}; /* the oldest first */
    const cudaError_t code = cudaGetDeviceCount(count);
    if (code != cudaSuccess)
        return fail(JUML_ERROR_BACKEND, "there is no NVIDIA GPU with a driver for CUDA %d: %s",
                    CUDART_VERSION / 1000, cudaGetErrorName(code));
    *count = *count < GPU_MAX_DEVICES ? *count : GPU_MAX_DEVICES;
    for (int i = 0; i < *count; i++, facts++) {
        cudaDeviceProp properties;
        JUML_TRY(check(cudaGetDeviceProperties(&properties, i)));
        (void)snprintf(facts->name, sizeof facts->name, "%.127s", properties.name);
        facts->kind = properties.integrated ? GPU_INTEGRATED : GPU_DISCRETE;
        facts->units = properties.multiProcessorCount;
        facts->memory = facts->largest_buffer = (int64_t)properties.totalGlobalMem;
        const int architecture = 10 * properties.major + properties.minor;
        if (10 * architecture < architectures[0])
            (void)snprintf(facts->problem, sizeof facts->problem,
                           "juml must be built with -DCMAKE_CUDA_ARCHITECTURES=%d for it", architecture);
    }
    return JUML_OK;
}

/* The current device belongs to the thread, so every call sets it. */
static juml_status enter(const gpu_queue *queue)
{
    return check(cudaSetDevice(queue->device));
}

static juml_status open_queue(int device, gpu_queue **queue)
{
    *queue = (gpu_queue *)calloc(1, sizeof **queue);
    if (!*queue)
        return fail(JUML_ERROR_MEMORY, "out of memory");
    (*queue)->device = device;
    JUML_TRY(enter(*queue));
    cudaFuncAttributes attributes; /* asking fails if there is no code for this device */
    JUML_TRY(check(cudaFuncGetAttributes(&attributes, kernels[0])));
    return check(cudaStreamCreateWithFlags(&(*queue)->stream, cudaStreamNonBlocking));
}

static void close_queue(gpu_queue *queue)
{
    if (queue->stream && cudaSetDevice(queue->device) == cudaSuccess)
        (void)cudaStreamDestroy(queue->stream);
    free(queue);
}

static juml_status allocate(gpu_queue *queue, int64_t bytes, void **buffer)
{
    JUML_TRY(enter(queue));
    void *made = NULL;
    JUML_TRY(check(cudaMalloc(&made, (size_t)bytes)));
    *buffer = made;
    return JUML_OK;
}

static void release(gpu_queue *queue, void *buffer)
{
    if (cudaSetDevice(queue->device) == cudaSuccess)
        (void)cudaFree(buffer);
}

static juml_status copy(gpu_queue *queue, void *to, const void *from, int64_t bytes, cudaMemcpyKind direction)
{
    JUML_TRY(enter(queue));
    JUML_TRY(check(cudaMemcpyAsync(to, from, (size_t)bytes, direction, queue->stream)));
    return check(cudaStreamSynchronize(queue->stream));
}

static juml_status upload(gpu_queue *queue, void *buffer, int64_t offset, const void *from, int64_t bytes)
{
    return copy(queue, (char *)buffer + offset, from, bytes, cudaMemcpyHostToDevice);
}

static juml_status download(gpu_queue *queue, void *buffer, int64_t offset, void *to, int64_t bytes)
{
    return copy(queue, to, (char *)buffer + offset, bytes, cudaMemcpyDeviceToHost);
}

static juml_status launch(gpu_queue *queue, gpu_kernel kernel, int blocks, const gpu_job *job,
                          void *const buffers[GPU_BUFFERS])
{
    void *arguments[1 + GPU_BUFFERS] = {(void *)job};
    for (int i = 0; i < GPU_BUFFERS; i++)
        arguments[1 + i] = (void *)&buffers[i];
    JUML_TRY(enter(queue));
    return check(cudaLaunchKernel(kernels[kernel], dim3(blocks), dim3(THREADS), arguments, 0, queue->stream));
}

const gpu_runtime *juml_gpu_entry(const char *abi, gpu_fail_function *fail_function)
{
    static const gpu_runtime runtime = {list_devices, open_queue, close_queue, allocate,
                                        release,      upload,     download,    launch};
    fail = fail_function;
    return strcmp(abi, GPU_ABI) == 0 ? &runtime : NULL;
}

/* The OpenCL module's table. */
#include "backend/gpu/opencl/opencl.h"

#include <stdlib.h>
#include <string.h>

/* A launch that fails while it runs says so only through its event, so each command waits for the last. */
struct gpu_queue {
    cl_context context;
    cl_command_queue commands;
    cl_kernel kernels[GPU_KERNEL_COUNT];
    cl_event last_launch;
    void *unwritten; /* the newest buffer, until the next upload */
};

gpu_fail_function *opencl_fail;

static opencl_device devices[GPU_MAX_DEVICES];

juml_status opencl_check(cl_int code, const char *action)
{
    if (code == CL_SUCCESS)
        return JUML_OK;
    const bool full = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    return opencl_fail(full ? JUML_ERROR_MEMORY : JUML_ERROR_BACKEND, "%s %s with OpenCL error %d", action,
                       full ? "ran out of memory" : "failed", code);
}

static juml_status list(gpu_facts *facts, int *count)
{
    return opencl_list(devices, facts, count);
}

static juml_status open_queue(int index, gpu_queue **queue)
{
#define NAME(name) #name,
    static const char *const names[] = {GPU_FOR_KERNELS(NAME)};
    opencl_device *device = &devices[index];
    JUML_TRY(opencl_prepare(device));
    gpu_queue *self = *queue = calloc(1, sizeof *self);
    if (!self)
        return opencl_fail(JUML_ERROR_MEMORY, "out of memory");
    cl_int code = CL_SUCCESS;
    self->context = device->context;
    self->commands = clCreateCommandQueue(device->context, device->id, 0, &code);
    for (int i = 0; i < GPU_KERNEL_COUNT && code == CL_SUCCESS; i++)
        self->kernels[i] = clCreateKernel(device->program, names[i], &code);
    return opencl_check(code, "making a queue");
}

static void set_last_launch(gpu_queue *queue, cl_event event)
{
    if (queue->last_launch)
        (void)clReleaseEvent(queue->last_launch);
    queue->last_launch = event;
}

static void close_queue(gpu_queue *queue)
{
    if (queue->commands) {
        (void)clFinish(queue->commands);
        (void)clReleaseCommandQueue(queue->commands);
    }
    set_last_launch(queue, NULL);
    for (int i = 0; i < GPU_KERNEL_COUNT && queue->kernels[i]; i++)
        (void)clReleaseKernel(queue->kernels[i]);
    free(queue);
}

/* CL_OUT_OF_RESOURCES can mean anything, but where a buffer is being found it means memory. */
static cl_int while_allocating(cl_int code)
{
    return code == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : code;
}

static juml_status allocate(gpu_queue *queue, int64_t bytes, void **buffer)
{
    cl_int code = CL_SUCCESS;
    *buffer = queue->unwritten =
        clCreateBuffer(queue->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &code);
    return opencl_check(while_allocating(code), "allocating");
}

static void release(gpu_queue *queue, void *buffer)
{
    (void)queue;
    (void)clReleaseMemObject(buffer);
}

static const cl_event *wait_list(const gpu_queue *queue)
{
    return queue->last_launch ? &queue->last_launch : NULL;
}

static juml_status upload(gpu_queue *queue, void *buffer, int64_t offset, const void *from, int64_t bytes)
{
    const bool first = buffer == queue->unwritten;
    queue->unwritten = NULL;
    const cl_int code = clEnqueueWriteBuffer(queue->commands, buffer, CL_TRUE, (size_t)offset, (size_t)bytes,
                                             from, 0, NULL, NULL);
    return opencl_check(first ? while_allocating(code) : code, "copying to it");
}

static juml_status download(gpu_queue *queue, void *buffer, int64_t offset, void *to, int64_t bytes)
{
    const cl_int code = clEnqueueReadBuffer(queue->commands, buffer, CL_TRUE, (size_t)offset, (size_t)bytes,
                                            to, queue->last_launch != NULL, wait_list(queue), NULL);
    set_last_launch(queue, NULL);
    return opencl_check(code, "a kernel, or copying its results,");
}

static juml_status launch(gpu_queue *queue, gpu_kernel which, int blocks, const gpu_job *job,
                          void *const buffers[GPU_BUFFERS])
{
    cl_kernel kernel = queue->kernels[which];
    cl_int code = clSetKernelArg(kernel, 0, sizeof *job, job);
    for (int i = 0; i < GPU_BUFFERS && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel, (cl_uint)i + 1, sizeof(void *), &buffers[i]);
    const size_t local = THREADS, global = local * (size_t)blocks;
    cl_event event = NULL;
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(queue->commands, kernel, 1, NULL, &global, &local,
                                      queue->last_launch != NULL, wait_list(queue), &event);
    set_last_launch(queue, event);
    return opencl_check(code, "launching a kernel");
}

const gpu_runtime *juml_gpu_entry(const char *abi, gpu_fail_function *fail)
{
    static const gpu_runtime runtime = {list,    open_queue, close_queue, allocate,
                                        release, upload,     download,    launch};
    opencl_fail = fail;
    return strcmp(abi, GPU_ABI) == 0 ? &runtime : NULL;
}

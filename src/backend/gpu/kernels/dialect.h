/* The differences between CUDA C++ and OpenCL C 1.2. Kernels are written in what remains.
 *
 * A block is a work-group of THREADS threads. All its threads must reach each BARRIER, and nothing may depend
 * on the size of a warp. KERNEL(n) leaves registers for n blocks on a multiprocessor. */
#ifdef __CUDACC__

#include <stdint.h>

#define KERNEL(blocks) static __global__ __launch_bounds__(THREADS, blocks) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define BARRIER __syncthreads()
#define THREAD ((int)threadIdx.x)
#define BLOCK ((int)blockIdx.x)
#define BLOCKS ((int)gridDim.x)
#define UNROLL _Pragma("unroll")

#define bits_of_double(x) __double_as_longlong(x)
#define double_of_bits(x) __longlong_as_double(x)
#define bits_of_float(x) __float_as_uint(x)
#define float_of_bits(x) __uint_as_float(x)

/* Atomic; they give the old value. */
#define add_local(place, x) atomicAdd(place, x)
#define add_wide_local(place, x) atomicAdd((unsigned long long *)(place), (unsigned long long)(x))
#define add_global(place, x) atomicAdd((unsigned long long *)(place), (unsigned long long)(x))
#define raise_global(place, x) atomicMax((unsigned long long *)(place), (unsigned long long)(x))

#else

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#define KERNEL(blocks) __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(16)))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD ((int)get_local_id(0))
#define BLOCK ((int)get_group_id(0))
#define BLOCKS ((int)get_num_groups(0))

/* A processor has no use for hundreds of registers a thread, and compiles much faster without them. */
#ifdef ON_PROCESSOR
#define UNROLL _Pragma("nounroll")
#else
#define UNROLL _Pragma("unroll")
#endif

#define bits_of_double(x) as_long(x)
#define double_of_bits(x) as_double(x)
#define bits_of_float(x) as_uint(x)
#define float_of_bits(x) as_float(x)

#define add_local(place, x) atomic_add(place, x)
#define add_wide_local(place, x) atom_add(place, (uint64_t)(x))
#define add_global(place, x) atom_add(place, (uint64_t)(x))
#define raise_global(place, x) atom_max(place, (uint64_t)(x))

#endif

/* A loop of constant length, so that the arrays it indexes can live in registers. */
#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

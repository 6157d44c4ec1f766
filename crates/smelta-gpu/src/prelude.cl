// The dialect that every kernel is written in: the common ground of OpenCL C 1.2 and CUDA C++.

// Generated source is full of constant conditions and unused functions, whose warnings would bury the errors in a log.
#ifdef __CUDACC_RTC__
#pragma nv_diag_suppress 68, 111, 128, 177, 186, 550
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Weverything"
#endif

#ifdef __CUDACC_RTC__
// A kernel may ask for few enough registers that this many of its groups fit a compute unit.
#if defined(RESIDENT_GROUPS)
#define KERNEL extern "C" __global__ __launch_bounds__(MAX_GROUP_SIZE, RESIDENT_GROUPS)
// Any kernel can run in groups of 256, and stating that bound only makes the compiler spill registers.
#elif MAX_GROUP_SIZE > 256
#define KERNEL extern "C" __global__ __launch_bounds__(MAX_GROUP_SIZE)
#else
#define KERNEL extern "C" __global__
#endif
#define INLINE static __device__ __forceinline__
#define OUTLINE static __device__ __noinline__
#define GLOBAL
#define LOCAL __shared__
#define LOCAL_ID threadIdx.x
#define GROUP_ID blockIdx.x
#ifndef GROUP_SIZE
#define GROUP_SIZE blockDim.x
#endif
#define BARRIER() __syncthreads()
#define LOG2(x) (31 - __clz((int)(x)))
#define COUNT_BITS __popc
#define mul_hi __umulhi
#define as_uint __float_as_uint
#define as_float __uint_as_float
#define as_ulong (u64)__double_as_longlong
#define as_double __longlong_as_double
typedef signed char i8;
typedef long long i64;
typedef unsigned long long u64;
#else
// Each operation rounds by itself, as in NumPy.
#pragma OPENCL FP_CONTRACT OFF
#if HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef GROUP_SIZE
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#else
#define KERNEL __kernel
#define GROUP_SIZE ((unsigned int)get_local_size(0))
#endif
#define INLINE static inline
#define OUTLINE static __attribute__((noinline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ID ((unsigned int)get_local_id(0))
#define GROUP_ID get_group_id(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LOG2(x) (31 - clz((unsigned int)(x)))
#define COUNT_BITS popcount
typedef char i8;
typedef long i64;
typedef unsigned long u64;
#endif

typedef short i16;
typedef int i32;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef u8 boolean;
typedef u16 f16;  // its bits: arithmetic goes through f32
typedef float f32;
typedef float2 c64;
#define re x
#define im y
#if HAS_FLOAT64
typedef double f64;
typedef double2 c128;
#endif

#ifdef __CUDACC_RTC__
INLINE f32 widen_half(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
INLINE f16 round_to_half(f32 x) { f16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
#else
INLINE f32 widen_half(f16 x) { return vload_half(0, (const __private half*)&x); }
INLINE f16 round_to_half(f32 x) { f16 y; vstore_half_rte(x, 0, (__private half*)&y); return y; }
#endif

#if HAS_FLOAT64
// Of the two floats around x, the one whose last bit is set. Rounding that to half is as good as rounding x.
INLINE f32 round_to_odd(f64 x) {
    const f32 nearest = (f32)x;
    if (nearest == x || x != x) return nearest;
    return as_float((as_uint(nearest) - (fabs((f64)nearest) > fabs(x))) | 1);
}
#endif

// PTX that is newer than sm_30 must ask for its architecture. NVRTC may aim at an older one than the device's.
#ifdef __CUDA_ARCH__
#define TARGET_SM (__CUDA_ARCH__ / 10)
#else
#define TARGET_SM DEVICE_SM
#endif

// SHUFFLE_WIDTH work-items in a row can swap registers without going through local memory.
#if SHUFFLE_PTX
#define SHUFFLE_WIDTH 32
INLINE u32 shuffle_xor(u32 word, u32 mask) {
    u32 other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(word), "r"(mask));
    return other;
}
#elif SHUFFLE_INTEL
#define SHUFFLE_WIDTH get_max_sub_group_size()
#define shuffle_xor intel_sub_group_shuffle_xor
// A device may list the extension and yet keep it from OpenCL C 1.2.
#elif SHUFFLE_KHRONOS && defined(cl_khr_subgroup_shuffle) && defined(cl_khr_subgroups)
#define SHUFFLE_WIDTH get_max_sub_group_size()
#define shuffle_xor sub_group_shuffle_xor
#endif


/* What every compiled module needs from C: a check of the compiler's arithmetic, and a probe of the CPU. */
#ifndef PX_CPU_H
#define PX_CPU_H
#include <float.h>

/* setup.py removes the flags that it can see. It is better to have no compiled core than one that gives other bits. */
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(_M_FP_FAST) || FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
#error "The core needs each operation rounded to a double, as IEEE 754 says: no fast math, and no x87."
#endif

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define PX_X86 1
#endif

#ifdef _MSC_VER
#include <intrin.h>
#pragma fp_contract(off) /* before Visual Studio 2022, /fp:precise leaves it on */
#endif

/* 2 if the CPU and the operating system run the AVX-512 module, 1 for AVX2, else 0. */
static inline int cpu_level(void) {
#if defined(PX_X86) && defined(_MSC_VER)
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if ((basic[2] & 0x18001000) != 0x18001000 || (_xgetbv(0) & 6) != 6) return 0; /* AVX, OSXSAVE, FMA */
    __cpuidex(extended, 7, 0);
    if (!(extended[1] & 0x20)) return 0;
    return (extended[1] & 0xC0030000) == 0xC0030000 && (_xgetbv(0) & 0xE0) == 0xE0 ? 2 : 1; /* F, DQ, BW, VL */
#elif defined(PX_X86)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
#else
    return 0;
#endif
}
#endif

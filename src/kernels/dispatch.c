#include <stdlib.h>
#include <string.h>

#include "kernels/kernels.h"

extern const weyl_kernel_tables weyl_kernels_baseline, weyl_kernels_avx2, weyl_kernels_avx512;

#ifdef __x86_64__
static weyl_kernel_set supported, preferred;

__attribute__((constructor)) static void inspect_processor(void) {
    __builtin_cpu_init();
    supported = WEYL_KERNELS_BASELINE;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        supported = WEYL_KERNELS_AVX2;
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        supported = WEYL_KERNELS_AVX512;
    const char *name = getenv("WEYL_KERNELS");
    preferred = name && strcmp(name, "baseline") == 0 ? WEYL_KERNELS_BASELINE
                : name && strcmp(name, "avx2") == 0   ? WEYL_KERNELS_AVX2
                                                      : WEYL_KERNELS_AVX512;
}
#endif

const weyl_kernel_tables *weyl_tables(const weyl_job *job) {
#ifdef __x86_64__
    const weyl_kernel_set wanted =
        job->run.kernels == WEYL_KERNELS_AUTO ? preferred : job->run.kernels;
    if (wanted >= WEYL_KERNELS_AVX512 && supported >= WEYL_KERNELS_AVX512)
        return &weyl_kernels_avx512;
    if (wanted >= WEYL_KERNELS_AVX2 && supported >= WEYL_KERNELS_AVX2)
        return &weyl_kernels_avx2;
#else
    (void)job;
#endif
    return &weyl_kernels_baseline;
}

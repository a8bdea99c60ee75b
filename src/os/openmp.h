// weyl needs no OpenMP runtime. Where the program or its BLAS has one, weyl follows its settings.
#pragma once

#include "os/system.h"

typedef struct {
    int (*get_max_threads)(void), (*get_thread_limit)(void), (*get_dynamic)(void);
    int (*get_active_level)(void), (*get_max_active_levels)(void), (*get_num_procs)(void);
    void (*set_num_threads)(int);
    // These are newer, and may be NULL.
    int (*pause_resource_all)(int kind), (*get_num_places)(void), (*get_place_num_procs)(int);
    void (*get_place_proc_ids)(int place, int *ids);
} weyl_openmp;

/// The runtime that `user` calls or, for NULL, the program's. False if there is none.
bool weyl_find_openmp(weyl_any_function *user, weyl_openmp *omp);

/// How many of `wanted` threads a region would get that is opened here.
int weyl_openmp_permits(const weyl_openmp *omp, int wanted);

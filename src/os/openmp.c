#include "os/openmp.h"

bool weyl_find_openmp(weyl_any_function *user, weyl_openmp *omp) {
#define FIND(name) (omp->name = (__typeof__(omp->name))weyl_find_function(user, "omp_" #name))
    const bool whole = FIND(get_max_threads) && FIND(get_thread_limit) && FIND(get_dynamic) &&
                       FIND(get_active_level) && FIND(get_max_active_levels) &&
                       FIND(get_num_procs) && FIND(set_num_threads);
    if (!whole) {
        *omp = (weyl_openmp){0};
        return false;
    }
    FIND(pause_resource_all);
    if (FIND(get_place_num_procs) && FIND(get_place_proc_ids))
        FIND(get_num_places);
    return true;
}

int weyl_openmp_permits(const weyl_openmp *omp, int wanted) {
    if (omp->get_active_level() >= omp->get_max_active_levels())
        return 1;
    return wanted < omp->get_thread_limit() ? wanted : omp->get_thread_limit();
}

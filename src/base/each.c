// A parallel loop whose items are handed out one by one, for those of unequal cost.
#include "base/job.h"
#include "base/matrix.h"

typedef struct {
    weyl_job *job;
    bool (*function)(void *context, int64_t index);
    void *context;
    double share; ///< Of the stage, for one item.
    _Atomic int64_t next, end;
} queue;

static void drain(void *context, int part, int parts) {
    (void)part;
    (void)parts;
    queue *q = context;
    for (int64_t i = q->next++; i < q->end && weyl_proceed(q->job, q->share * (double)i);
         i = q->next++)
        if (!q->function(q->context, i))
            for (int64_t end = q->end; i < end && !atomic_compare_exchange_weak(&q->end, &end, i);)
                ;
}

int64_t weyl_parallel_each(weyl_job *job, int64_t count, bool report,
                           bool (*function)(void *context, int64_t index), void *context) {
    queue q = {job, function, context, report / (double)weyl_max(count, 1), 0, count};
    weyl_parallel(job, (int)weyl_min(count, job->run.threads), drain, &q);
    return q.end;
}

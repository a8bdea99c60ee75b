#include "os/command/progress.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "os/threads.h"

enum { TICKS_PER_SECOND = 5, SECOND = 1000000000 };

// A thread of its own draws the line, so that the clock moves during one long LAPACK call too.
static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    pthread_t thread;
    bool running;
    atomic_bool visible;
    char stage[56];
    double fraction;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static void draw(int seconds) {
    line.visible = true;
    if (!(line.fraction < 1))
        fprintf(stderr, "\r%s (%d s)\033[K", line.stage, seconds);
    else
        fprintf(stderr, "\r%s: %.0f%% (%d s)\033[K", line.stage, 100 * line.fraction, seconds);
}

static void *tick(void *unused) {
    const double start = weyl_seconds();
    pthread_mutex_lock(&line.lock);
    while (line.running) {
        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next); // The one clock that every system can wait on.
        next.tv_nsec += SECOND / TICKS_PER_SECOND;
        next.tv_sec += next.tv_nsec / SECOND;
        next.tv_nsec %= SECOND;
        pthread_cond_timedwait(&line.stopped, &line.lock, &next);
        const int seconds = (int)(weyl_seconds() - start);
        if (line.running && seconds > 0)
            draw(seconds);
    }
    pthread_mutex_unlock(&line.lock);
    return unused;
}

void cli_progress_start(void) {
    if (!isatty(STDERR_FILENO))
        return;
    cli_progress("starting", NAN);
    pthread_mutex_lock(&line.lock);
    line.running = pthread_create(&line.thread, NULL, tick, NULL) == 0;
    pthread_mutex_unlock(&line.lock);
}

void cli_progress(const char *stage, double fraction) {
    pthread_mutex_lock(&line.lock);
    snprintf(line.stage, sizeof line.stage, "%s", stage ? stage : "computing");
    line.fraction = fraction;
    pthread_mutex_unlock(&line.lock);
}

void cli_progress_stop(void) {
    if (!line.running)
        return;
    pthread_mutex_lock(&line.lock);
    line.running = false;
    pthread_cond_signal(&line.stopped);
    pthread_mutex_unlock(&line.lock);
    pthread_join(line.thread, NULL);
    cli_progress_erase();
}

void cli_progress_erase(void) {
    static const char erase[] = "\r\033[K";
    if (line.visible)
        line.visible = write(STDERR_FILENO, erase, sizeof erase - 1) < 0;
}

#include "os/command/startup.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "os/system.h"

static bool timing;
static struct sigaction inherited;

#ifdef __GLIBC__
static void give_up(int number) {
    static const char message[] = "weyl: the BLAS cannot start within the limit on address space, "
                                  "as it takes 128 MB for each "
                                  "thread; raise ulimit -v, or lower OMP_NUM_THREADS\n";
    _exit(write(STDERR_FILENO, message, sizeof message - 1) >= 0 ? EXIT_FAILURE : 128 + number);
}

static void start_timer(void) {
    enum { MICROSECONDS = 500000 }; // Of processor time. Starting takes a hundredth of that.
    timing = weyl_address_space_is_limited() &&
             sigaction(SIGPROF, &(struct sigaction){.sa_handler = give_up}, &inherited) == 0;
    if (timing)
        (void)setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = MICROSECONDS}, NULL);
}

// The loader runs this before any library's constructor.
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = start_timer;
#endif

void cli_started(void) {
    if (timing) {
        (void)setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
        (void)sigaction(SIGPROF, &inherited, NULL);
    }
}

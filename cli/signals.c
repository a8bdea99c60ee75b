#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "progress.h"

static atomic_bool deferred;
static atomic_int recorded;

static void interrupt(int number) {
    recorded = number;
    if (!deferred)
        cli_obey_interrupt();
}

static void lose_mapped_input(int number) {
    static const char message[] = "weyl: the input was cut short or became unreadable while in "
                                  "use; run again once nothing is writing to it\n";
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reported)) // Several threads may meet the missing page.
        pause();
    cli_progress_erase();
    _exit(write(STDERR_FILENO, message, sizeof message - 1) > 0 ? EXIT_FAILURE : 128 + number);
}

static void handle_once(int number, void (*handler)(int)) {
    struct sigaction inherited;
    sigaction(number, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) // As under nohup.
        sigaction(number,
                  &(struct sigaction){.sa_handler = handler,
                                      .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
                  NULL);
}

void cli_handle_signals(void) {
    handle_once(SIGINT, interrupt);
    handle_once(SIGTERM, interrupt);
    handle_once(SIGHUP, interrupt);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = lose_mapped_input}, NULL);
    signal(SIGXFSZ, SIG_IGN); // The write then fails, with a message.
}

void cli_defer_interrupts(void) {
    deferred = true;
}

bool cli_interrupted(void) {
    return recorded != 0;
}

void cli_obey_interrupt(void) {
    if (recorded) {
        cli_progress_erase();
        raise(recorded);
    }
}

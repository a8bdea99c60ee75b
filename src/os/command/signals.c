#include "os/command/signals.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "os/command/progress.h"

const char *_Atomic weyl_file_at_risk;
static atomic_bool deferred;
static atomic_int recorded;

static void interrupt(int number) {
    recorded = number;
    if (!deferred)
        cli_obey_interrupt();
}

static bool say(const char *text) {
    return write(STDERR_FILENO, text, strlen(text)) >= 0;
}

static void give_up(int number, const char *subject, const char *message) {
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reported)) // Several threads may meet the same fault.
        pause();
    cli_progress_erase();
    _exit(say("weyl: ") && say(subject) && say(message) ? EXIT_FAILURE : 128 + number);
}

static void lose_mapped_input(int number) {
    give_up(number, "the input",
            " was cut short or became unreadable while in use; run again once nothing is writing "
            "to it\n");
}

static const void *module_of(uintptr_t address) {
    Dl_info about;
    return dladdr((void *)address, &about) ? about.dli_fbase : NULL; // NOLINT(*-no-int-to-ptr)
}

typedef struct {
    bool past_handler, in_library;
} crash_site;

/// Stops at the first frame of the crash that is outside the C library.
static _Unwind_Reason_Code inspect(struct _Unwind_Context *frame, void *context) {
    crash_site *site = context;
    int interrupted = 0;
    const void *module = module_of(_Unwind_GetIPInfo(frame, &interrupted));
    site->past_handler |= interrupted;
    if (!site->past_handler || module == module_of((uintptr_t)stderr))
        return _URC_NO_REASON;
    site->in_library = module != module_of((uintptr_t)&recorded);
    return _URC_END_OF_STACK;
}

// A crash anywhere else is weyl's own, and takes its usual course.
static void blame_damaged_file(int number) {
    const char *name = weyl_file_at_risk;
    crash_site site = {0};
    if (name)
        (void)_Unwind_Backtrace(inspect, &site);
    if (site.in_library)
        give_up(number, name,
                ": the library for its format crashed on it, so it is probably damaged; copy or "
                "save it again\n");
    raise(number);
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
    handle_once(SIGABRT, blame_damaged_file);
    handle_once(SIGFPE, blame_damaged_file);
#ifndef __SANITIZE_ADDRESS__ // Its own report says more.
    handle_once(SIGSEGV, blame_damaged_file);
#endif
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

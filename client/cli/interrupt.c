#include "client/cli/interrupt.h"

#include <sys/wait.h>

#include "common/memory.h"

/* A signal handler can be given no argument. */
static volatile sig_atomic_t pending, deferring, adopted;

static void end_by(int signal_number)
{
    if (adopted != 0 && kill(adopted, SIGKILL) == 0) {
        waitpid(adopted, NULL, 0);
    }
    /* Dying of the signal, rather than exiting, also stops a shell loop that runs us. */
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void on_signal(int signal_number)
{
    if (deferring && pending == 0) {
        pending = signal_number;
    } else {
        end_by(signal_number);
    }
}

static void handle_with(void (*handler)(int))
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < LSW_COUNT(signals); i++) {
        struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
        struct sigaction before;
        sigaction(signals[i], &action, &before);
        if (signals[i] == SIGHUP && before.sa_handler == SIG_IGN) {
            sigaction(SIGHUP, &before, NULL); /* under nohup */
        }
    }
}

void lsw_interrupt_adopt(pid_t child)
{
    adopted = child;
    handle_with(on_signal);
}

const volatile sig_atomic_t *lsw_interrupt_defer(void)
{
    deferring = true;
    handle_with(on_signal);
    return &pending;
}

int lsw_interrupt_pending(void)
{
    return pending;
}

void lsw_interrupt_deliver(void)
{
    deferring = false;
    if (pending != 0) {
        end_by(pending);
    }
}

void lsw_interrupt_ignore(void)
{
    handle_with(SIG_IGN);
}

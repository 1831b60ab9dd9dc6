#include "cli/programs/supervisor.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/notify.h"
#include "base/random.h"
#include "cli/programs/sibling.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESTART_FIRST = 100,
    RESTART_LONGEST = 10 * SECOND,
    STEADY_AFTER = 30 * SECOND, /* a run this long resets the back-off */
    KILL_MARGIN = 45 * SECOND,  /* the stage-store may wait 40 s for its claims */
};

/* In the order in which they start. They stop in reverse. */
static const char *const service_names[] = {"stage-store", "dispatcher", "router", "ingress"};

struct child {
    const char *name;
    char *path;
    pid_t pid;         /* 0 while it is not running */
    bool started;      /* this process has said READY=1 */
    bool ever_started; /* this one or an earlier one has */
    bool reload_owed;  /* SIGHUP would kill it until it has started */
    bool told_to_stop;
    int64_t spawned_at;
    int64_t due_at; /* when to spawn it; once it is told to stop, when to kill it */
    uint32_t failures;
};

struct supervisor {
    const char *directory;
    int64_t patience; /* with a service that is stopping */
    ARRAY(struct child) children;
    int signals;
    int notices;
    char *manager; /* our own NOTIFY_SOCKET, or NULL; the services are given another */
    sigset_t original_mask;
    struct random random;
    bool stopping;
    enum exit_status status;
};

static struct child *child_with_pid(struct supervisor *supervisor, pid_t pid)
{
    EACH(child, supervisor->children) {
        if (pid != 0 && child->pid == pid)
            return child;
    }
    return NULL;
}

static _Noreturn void become_service(const struct supervisor *supervisor, const struct child *child,
                                     pid_t parent)
{
    /* In a session of its own, a terminal's Ctrl-C reaches it only through us, and so in order. */
    setsid();
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILED);
    sigprocmask(SIG_SETMASK, &supervisor->original_mask, NULL);
    execl(child->path, child->path, "-c", supervisor->directory, (char *)NULL);
    log_error("cannot run %s: %s", child->path, strerror(errno));
    _exit(EXIT_FAILED);
}

/* Decides what follows the end of a service that was not told to stop. */
static void handle_failure(struct supervisor *supervisor, struct child *child,
                           enum exit_status status, const char *how)
{
    if (supervisor->stopping || !child->ever_started) {
        log_error("%s %s%s", child->name, how, child->ever_started ? "" : " before it had started");
        supervisor->stopping = true;
        supervisor->status = status;
        return;
    }
    int64_t now = clock_monotonic();
    child->failures = now - child->spawned_at >= STEADY_AFTER ? 1 : child->failures + 1;
    int64_t pause =
        random_backoff(&supervisor->random, child->failures, RESTART_FIRST, RESTART_LONGEST);
    child->due_at = now + pause;
    log_error("%s %s; starting it again in %d ms", child->name, how, (int)pause);
}

static void spawn(struct supervisor *supervisor, struct child *child)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        become_service(supervisor, child, parent);
    child->spawned_at = clock_monotonic();
    if (pid > 0) {
        child->pid = pid;
        return;
    }
    log_error("cannot fork: %s", strerror(errno));
    handle_failure(supervisor, child, EXIT_FAILED, "got no process");
}

static void reap(struct supervisor *supervisor)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct child *child = child_with_pid(supervisor, pid);
        if (child == NULL)
            continue; /* an orphan, which we inherit as a container's first process */
        /* Until it has started, a service may have no handler for SIGTERM. */
        bool obeyed = child->told_to_stop && (status == 0 || !child->started);
        child->pid = 0;
        child->started = false;
        if (obeyed)
            continue;

        bool exited = WIFEXITED(status);
        char *how = exited ? string_format("exited with status %d", WEXITSTATUS(status))
                           : string_format("was ended by signal %d (%s)", WTERMSIG(status),
                                           strsignal(WTERMSIG(status)));
        bool misconfigured = exited && WEXITSTATUS(status) == EXIT_MISUSED;
        handle_failure(supervisor, child, misconfigured ? EXIT_MISUSED : EXIT_FAILED, how);
        free(how);
    }
}

static void pass_on_reload(struct child *child)
{
    child->reload_owed = child->pid != 0 && !child->started;
    if (child->started)
        kill(child->pid, SIGHUP);
}

static void handle_stop_signal(struct supervisor *supervisor)
{
    if (!supervisor->stopping) {
        log_info("stopping the services in order; a second signal kills them");
        notify(supervisor->manager, "STOPPING=1");
        supervisor->stopping = true;
        return;
    }
    EACH(child, supervisor->children) {
        if (child->pid != 0)
            kill(child->pid, SIGKILL);
    }
}

static void read_signals(struct supervisor *supervisor)
{
    struct signalfd_siginfo received;
    while (read(supervisor->signals, &received, sizeof(received)) == sizeof(received)) {
        if (received.ssi_signo == SIGCHLD) {
            reap(supervisor);
        } else if (received.ssi_signo == SIGHUP) {
            EACH(child, supervisor->children)
                pass_on_reload(child);
        } else {
            handle_stop_signal(supervisor);
        }
    }
}

static void mark_started(struct supervisor *supervisor, struct child *child)
{
    bool completes_start =
        !child->ever_started && child == &supervisor->children.items[COUNT_OF(service_names) - 1];
    child->started = child->ever_started = true;
    log_info("%s is running as process %d", child->name, child->pid);
    if (completes_start) {
        log_info("all services are running");
        notify(supervisor->manager, "READY=1");
    }
    if (child->reload_owed)
        pass_on_reload(child);
}

/* The kernel names each notice's sender, so nobody can speak for a service. */
static void read_notices(struct supervisor *supervisor)
{
    for (;;) {
        char text[256] = "";
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
        struct iovec part = {text, sizeof(text) - 1};
        struct msghdr notice = {.msg_iov = &part,
                                .msg_iovlen = 1,
                                .msg_control = control,
                                .msg_controllen = sizeof(control)};
        if (recvmsg(supervisor->notices, &notice, 0) < 0)
            return;
        struct cmsghdr *header = CMSG_FIRSTHDR(&notice);
        if (header == NULL || header->cmsg_type != SCM_CREDENTIALS)
            continue;
        struct ucred sender;
        memcpy(&sender, CMSG_DATA(header), sizeof(sender));
        struct child *child = child_with_pid(supervisor, sender.pid);
        if (child != NULL && strcmp(text, "READY=1") == 0)
            mark_started(supervisor, child);
    }
}

/* Spawns what is due, and returns when to look again. */
static int64_t advance_start(struct supervisor *supervisor, int64_t now)
{
    int64_t next = NEVER;
    EACH(child, supervisor->children) {
        if (child->pid == 0 && child->due_at <= now)
            spawn(supervisor, child);
        if (child->pid == 0)
            next = MIN(next, child->due_at);
        if (!child->ever_started)
            break;
    }
    return next;
}

/* Presses `child` to end, and returns when to look again. */
static int64_t advance_stop(const struct supervisor *supervisor, struct child *child, int64_t now)
{
    if (!child->told_to_stop) {
        child->told_to_stop = true;
        child->due_at = now + supervisor->patience;
        kill(child->pid, SIGTERM);
    } else if (child->due_at <= now) {
        log_error("%s does not stop; killing it", child->name);
        child->due_at = NEVER;
        kill(child->pid, SIGKILL);
    }
    return child->due_at;
}

static struct child *last_running(struct supervisor *supervisor)
{
    struct child *last = NULL;
    EACH(child, supervisor->children) {
        if (child->pid != 0)
            last = child;
    }
    return last;
}

static void supervise(struct supervisor *supervisor)
{
    for (;;) {
        int64_t now = clock_monotonic();
        struct child *last = last_running(supervisor);
        if (supervisor->stopping && last == NULL)
            return;
        int64_t next = supervisor->stopping ? advance_stop(supervisor, last, now)
                                            : advance_start(supervisor, now);
        struct pollfd sources[] = {{.fd = supervisor->notices, .events = POLLIN},
                                   {.fd = supervisor->signals, .events = POLLIN}};
        int wait = next == NEVER ? -1 : (int)MIN(MAX(next - now, 0), INT_MAX);
        poll(sources, COUNT_OF(sources), wait);
        read_notices(supervisor);
        read_signals(supervisor);
    }
}

static bool open_signals(struct supervisor *supervisor, struct error *error)
{
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGTERM};
    sigset_t handled;
    sigemptyset(&handled);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&handled, numbers[i]);
    sigprocmask(SIG_BLOCK, &handled, &supervisor->original_mask);
    (void)signal(SIGCHLD, SIG_DFL); /* if it is ignored, the kernel discards exit statuses */
    (void)signal(SIGPIPE, SIG_IGN); /* losing the log's reader must not kill the services */
    supervisor->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    return supervisor->signals >= 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot receive signals: %s", strerror(errno));
}

static bool open_notices(struct supervisor *supervisor, struct error *error)
{
    /* Binding without a name makes the kernel choose one, in the abstract name space. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof(address);
    int on = 1;
    supervisor->notices = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (supervisor->notices < 0 ||
        setsockopt(supervisor->notices, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) != 0 ||
        bind(supervisor->notices, (struct sockaddr *)&address, sizeof(sa_family_t)) != 0 ||
        getsockname(supervisor->notices, (struct sockaddr *)&address, &size) != 0)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot open NOTIFY_SOCKET: %s", strerror(errno));
    address.sun_path[0] = '@';
    const char *manager = getenv("NOTIFY_SOCKET");
    supervisor->manager = manager != NULL ? string_copy(manager) : NULL;
    if (setenv("NOTIFY_SOCKET", address.sun_path, true) != 0)
        memory_exhausted();
    return true;
}

static bool find_programs(struct supervisor *supervisor, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(service_names); i++) {
        supervisor->children.items[i].name = service_names[i];
        supervisor->children.items[i].path = sibling_find(service_names[i], error);
        if (supervisor->children.items[i].path == NULL)
            return false;
    }
    return true;
}

enum exit_status supervisor_run(const char *directory, int64_t shutdown_timeout)
{
    struct child children[COUNT_OF(service_names)] = {0};
    struct supervisor supervisor = {
        .children = {children, COUNT_OF(children)},
        .directory = directory,
        .patience = shutdown_timeout + KILL_MARGIN,
        .signals = -1,
        .notices = -1,
        .random = random_seeded_by_kernel(),
    };
    struct error error;
    if (find_programs(&supervisor, &error) && open_signals(&supervisor, &error) &&
        open_notices(&supervisor, &error)) {
        supervise(&supervisor);
    } else {
        log_error("%s", error.text);
        supervisor.status = EXIT_FAILED;
    }

    if (supervisor.signals >= 0)
        close(supervisor.signals);
    if (supervisor.notices >= 0)
        close(supervisor.notices);
    EACH(child, supervisor.children)
        free(child->path);
    free(supervisor.manager);
    return supervisor.status;
}

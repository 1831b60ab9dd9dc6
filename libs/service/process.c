#include "service/process.h"

#include "base/log.h"
#include "base/notify.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

void process_prepare(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        log_warning("cannot raise the limit on open files: %s", strerror(errno));
}

void process_defer_hangup(bool defer)
{
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    sigprocmask(defer ? SIG_BLOCK : SIG_UNBLOCK, &hangup, NULL);
}

bool process_count_descriptors(uint64_t *open, uint64_t *most)
{
    struct rlimit limit;
    DIR *directory = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? opendir("/proc/self/fd") : NULL;
    if (directory == NULL)
        return false;
    uint64_t listed = 0;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
        listed += entry->d_name[0] != '.';
    closedir(directory);
    *open = listed - 1; /* the listing's own */
    *most = limit.rlim_cur;
    return true;
}

void process_notify(const char *state)
{
    notify(getenv("NOTIFY_SOCKET"), state);
}

/* Preloaded, it adds to the wall clock the seconds that the file $WALL_CLOCK_ERROR holds just then.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *error;

__attribute__((constructor)) static void map_error(void)
{
    const char *path = getenv("WALL_CLOCK_ERROR");
    int file = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    error = mmap(NULL, sizeof(*error), PROT_READ, MAP_SHARED, file, 0);
    if (error == MAP_FAILED)
        abort();
    close(file);
}

int shifted_clock(clockid_t clock, struct timespec *now) __asm__("clock_gettime");

int shifted_clock(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && clock == CLOCK_REALTIME && error != NULL)
        now->tv_sec += *error;
    return result;
}

// Preloaded into keyward, this has Linux show one of macOS's traits, chosen with -D.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pty.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

// The programs in the panes run as they are.
__attribute__((constructor)) static void stay_in_keyward(void) { unsetenv("LD_PRELOAD"); }

#ifdef HIDDEN_WAITS
int open64(const char *path, int flags, ...) {
    if (fnmatch("/proc/*/syscall", path, 0) == 0) {
        errno = EACCES;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}
#endif

#ifdef REVOKED_SLAVE
// Linux reports the end on a master only when no slave is open, and even vhangup leaves them open.
// So the server's own slave is swapped for /dev/null, and the end comes when the child closes its.
static void revoke_slave(const char *slave) {
    DIR *descriptors = opendir("/proc/self/fd");
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        char target[64] = {0};
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
            strcmp(target, slave) == 0) {
            dup3(null, atoi(entry->d_name), O_CLOEXEC);
        }
    }
    close(null);
    closedir(descriptors);
}

int epoll_ctl(int set, int operation, int descriptor, struct epoll_event *event) {
    char slave[64];
    if (operation == EPOLL_CTL_ADD && ptsname_r(descriptor, slave, sizeof slave) == 0) {
        revoke_slave(slave);
    }
    int (*real)(int, int, int, struct epoll_event *) = dlsym(RTLD_NEXT, "epoll_ctl");
    return real(set, operation, descriptor, event);
}
#endif

#ifdef FEW_PTYS
int openpty(int *master, int *slave, char *name, const struct termios *modes,
            const struct winsize *size) {
    static int left = 2;
    if (left-- <= 0) {
        errno = ENXIO;
        return -1;
    }
    __typeof__(openpty) *real = dlsym(RTLD_NEXT, "openpty");
    return real(master, slave, name, modes, size);
}
#endif

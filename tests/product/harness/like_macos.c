// Preloaded into keyward, this has Linux show one trait of macOS or of another kernel, chosen
// with -D.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pty.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

// The programs in the panes run as they are.
__attribute__((constructor)) static void stay_in_keyward(void) { unsetenv("LD_PRELOAD"); }

#ifdef HIDDEN_WAITS
static int is_refused(const char *path) {
    errno = EACCES;
    return fnmatch("/proc/*/syscall", path, 0) == 0;
}
#endif

#ifdef UNNAMED_SLEEPS
static int is_refused(const char *path) {
    errno = ENOENT;
    return fnmatch("/proc/*/wchan", path, 0) == 0;
}
#endif

#ifdef HIDDEN_PROCESSES
// A program called `hidden` stands for a setuid one, of which hidepid=2 leaves nothing in /proc.
static int is_refused(const char *path) {
    int pid;
    char file[64], name[32] = {0};
    if (sscanf(path, "/proc/%d/", &pid) != 1) {
        return 0;
    }
    snprintf(file, sizeof file, "/proc/%d/comm", pid);
    int comm = openat(AT_FDCWD, file, O_RDONLY | O_CLOEXEC);
    int is_hidden = read(comm, name, sizeof name - 1) > 0 && strcmp(name, "hidden\n") == 0;
    close(comm);
    errno = ENOENT;
    return is_hidden;
}

DIR *opendir(const char *path) {
    DIR *(*real)(const char *) = dlsym(RTLD_NEXT, "opendir");
    return is_refused(path) ? NULL : real(path);
}
#endif

#if defined HIDDEN_WAITS || defined UNNAMED_SLEEPS || defined HIDDEN_PROCESSES
int open64(const char *path, int flags, ...) {
    if (is_refused(path)) {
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

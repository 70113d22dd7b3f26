// Stand-ins for what Go's runtime needs: memory, time, threads, and a queue to wait on.
#include <asm/prctl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "loader.h"

enum { MAC_MAP_ANON = 0x1000, MAC_RLIMIT_NOFILE = 8, MAC_SS_DISABLE = 4, MAC_EVFILT_USER = -10, MAC_ETIMEDOUT = 60 };

static const uint64_t second = 1000000000;

static long do_nothing(void) { return 0; }

static void *mac_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  int ours = (flags & (MAP_SHARED | MAP_PRIVATE | MAP_FIXED)) | (flags & MAC_MAP_ANON ? MAP_ANONYMOUS : 0);
  return mmap(address, size, protection, ours, file, offset);
}

static void mac_arc4random_buf(void *out, size_t size) {
  if (getrandom(out, size, 0) < 0) die("cannot get", "random bytes");
}

static int our_limit(int limit) { return limit == MAC_RLIMIT_NOFILE ? RLIMIT_NOFILE : limit; }
static int mac_getrlimit(int limit, struct rlimit *out) { return getrlimit(our_limit(limit), out); }
static int mac_setrlimit(int limit, const struct rlimit *value) { return setrlimit(our_limit(limit), value); }

// A tick of the clock is a nanosecond.
static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * second + time.tv_nsec;
}

static int mac_timebase_info(uint32_t fraction[2]) {
  fraction[0] = fraction[1] = 1;
  return 0;
}

// On macOS, Go keeps the running goroutine in a slot that the GS register leads to. Linux leaves that register free.
void prepare_thread(void) {
  static __thread uint64_t slots[64];
  syscall(SYS_arch_prctl, ARCH_SET_GS, slots);
}

struct task {
  void *(*function)(void *);
  void *argument;
};

static void *run_task(void *given) {
  struct task *task = given;
  prepare_thread();
  return task->function(task->argument);
}

static int mac_pthread_create(pthread_t *thread, pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
  struct task *task = malloc(sizeof *task);
  *task = (struct task){function, argument};
  return pthread_create(thread, attributes, run_task, task);
}

static int mac_wait_for(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *duration) {
  uint64_t end = now() + duration->tv_sec * second + duration->tv_nsec;
  struct timespec deadline = {end / second, end % second};
  return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0 ? 0 : MAC_ETIMEDOUT;
}

struct mac_signal_stack {
  void *start;
  size_t size;
  int flags;
};

static int mac_sigaltstack(const void *wanted, struct mac_signal_stack *current) {
  if (current) current->flags = MAC_SS_DISABLE;
  return 0;
}

// The launcher polls no file, so its one queue need only sleep, and wake on the event that Go sends itself.
struct mac_event {
  uint64_t id;
  int16_t filter;
  uint16_t flags;
  uint32_t trigger;
  uint64_t data, user_data;
};

static struct mac_event wake_up;

static int mac_kqueue(void) { return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC); }

static int mac_kevent(int queue, const struct mac_event *change, int change_count, struct mac_event *out, int room,
                      const struct timespec *timeout) {
  if (change_count > 0) {
    if (change->filter != MAC_EVFILT_USER) return fail_with(EINVAL);
    wake_up = *change;
    return change->trigger ? eventfd_write(queue, 1) : 0;
  }
  eventfd_t count;
  struct pollfd waiting = {.fd = queue, .events = POLLIN};
  if (ppoll(&waiting, 1, timeout, NULL) < 1 || eventfd_read(queue, &count) < 0) return 0;
  *out = wake_up;
  return 1;
}

const struct stand_in runtime_stand_ins[] = {
    SAME(_exit), SAME(clock_gettime), SAME(kill), SAME(munmap), SAME(raise), SAME(usleep),
    SAME(pthread_attr_getstacksize), SAME(pthread_attr_init), SAME(pthread_self),
    SAME(pthread_cond_init), SAME(pthread_cond_signal), SAME(pthread_cond_wait),
    SAME(pthread_mutex_init), SAME(pthread_mutex_lock), SAME(pthread_mutex_unlock),
    {"arc4random_buf", mac_arc4random_buf},
    {"getrlimit", mac_getrlimit},
    {"kevent", mac_kevent},
    {"kqueue", mac_kqueue},
    {"mach_absolute_time", now},
    {"mach_timebase_info", mac_timebase_info},
    {"mmap", mac_mmap},
    {"pthread_cond_timedwait_relative_np", mac_wait_for},
    {"pthread_create", mac_pthread_create},
    {"setrlimit", mac_setrlimit},
    {"sigaltstack", mac_sigaltstack},

    // Signals, hints, and the calls by which Go readies libSystem for a fork.
    {"issetugid", do_nothing},
    {"madvise", do_nothing},
    {"notify_is_valid_token", do_nothing},
    {"pthread_attr_setdetachstate", do_nothing},
    {"pthread_kill", do_nothing},
    {"pthread_sigmask", do_nothing},
    {"sigaction", do_nothing},
    {"sync", do_nothing},
    {"xpc_date_create_from_current", do_nothing},
    {0},
};

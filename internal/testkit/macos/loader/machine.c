// Stand-ins for questions about the machine, its users and its processes, and for starting Node.
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "loader.h"

// A question to sysctl is a list of numbers, from <sys/sysctl.h>.
enum { CTL_NAMES = 0, CTL_KERN = 1, CTL_HW = 6 };
enum { KERN_PROC = 14, KERN_BOOTTIME = 21, KERN_PROCARGS2 = 49, KERN_PROC_ALL = 0, HW_NCPU = 3 };

// Each of these writes an answer, and returns its size or -1.
enum { MAX_ANSWER = 4 << 20 };

static long put(char *answer, const void *value, size_t size) {
  memcpy(answer, value, size);
  return size;
}

static long numbers_of_name(char *answer, const char *name, size_t length) {
  static const struct {
    const char *name;
    int count, numbers[3];
  } known[] = {
      {"kern.boottime", 2, {CTL_KERN, KERN_BOOTTIME}},
      {"kern.proc.all", 3, {CTL_KERN, KERN_PROC, KERN_PROC_ALL}},
      {"kern.procargs2", 2, {CTL_KERN, KERN_PROCARGS2}},
  };
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    if (strncmp(name, known[i].name, length) == 0) return put(answer, known[i].numbers, known[i].count * sizeof(int));
  }
  return fail_with(ENOENT);
}

static long boot_time(char *answer) {
  const char *claimed = getenv("BOOT_TIME");
  struct timeval time = {.tv_sec = claimed ? atol(claimed) : 1};
  return put(answer, &time, sizeof time);
}

static long list_processes(char *answer) {
  struct kinfo_proc {
    char before[40];
    int pid;
    char after[604];
  };
  long size = 0;
  DIR *proc = opendir("/proc");
  for (struct dirent *item; (item = readdir(proc)) && size + sizeof(struct kinfo_proc) <= MAX_ANSWER;) {
    struct kinfo_proc process = {.pid = atoi(item->d_name)};
    if (process.pid > 0) size += put(answer + size, &process, sizeof process);
  }
  closedir(proc);
  return size;
}

// The answer is the number of arguments, the program's path, some NULs, and the arguments.
static long arguments_of(char *answer, int pid) {
  enum { PADDING = 3 };
  char name[64], *program = answer + sizeof(int);
  snprintf(name, sizeof name, "/proc/%d/exe", pid);
  ssize_t program_size = readlink(name, program, PATH_MAX);
  snprintf(name, sizeof name, "/proc/%d/cmdline", pid);
  int file = program_size < 0 ? -1 : open(name, O_RDONLY);
  if (file < 0) return fail_with(EINVAL);

  memset(program + program_size, 0, PADDING);
  char *arguments = program + program_size + PADDING;
  ssize_t size = read(file, arguments, MAX_ANSWER / 2);
  close(file);
  if (size < 0) return fail_with(EINVAL);
  int count = 0;
  for (ssize_t i = 0; i < size; i++) count += arguments[i] == '\0';
  put(answer, &count, sizeof count);
  return arguments + size - answer;
}

static long answer_to(const int *question, char *answer, const char *given, size_t given_size) {
  if (question[0] == CTL_NAMES) return numbers_of_name(answer, given, given_size);
  if (question[0] == CTL_HW) { // Go asks for the number of CPUs, and for the size of a page.
    int value = sysconf(question[1] == HW_NCPU ? _SC_NPROCESSORS_ONLN : _SC_PAGESIZE);
    return put(answer, &value, sizeof value);
  }
  switch (question[1]) {
  case KERN_BOOTTIME: return boot_time(answer);
  case KERN_PROC: return list_processes(answer);
  case KERN_PROCARGS2: return arguments_of(answer, question[2]);
  }
  return fail_with(ENOENT);
}

// With no buffer, the caller learns only the answer's size.
static int mac_sysctl(const int *question, unsigned length, char *out, size_t *room, const char *given, size_t given_size) {
  static char answer[MAX_ANSWER];
  long size = answer_to(question, answer, given, given_size);
  if (size < 0) return -1;
  if (out && (size_t)size > *room) return fail_with(ENOMEM);
  if (out) memcpy(out, answer, size);
  *room = size;
  return 0;
}

static int is_unknown(void) { return fail_with(ENOENT); }

struct mac_passwd {
  char *name, *password;
  uint32_t uid, gid;
  int64_t changed;
  char *class, *full_name, *home, *shell;
  int64_t expires;
};

static int mac_getpwuid_r(uid_t uid, struct mac_passwd *out, char *buffer, size_t size, struct mac_passwd **result) {
  struct passwd account, *found;
  int error = getpwuid_r(uid, &account, buffer, size, &found);
  *result = found ? out : NULL;
  if (found) {
    *out = (struct mac_passwd){
        .name = account.pw_name, .uid = uid, .gid = account.pw_gid, .full_name = account.pw_gecos, .home = account.pw_dir};
  }
  return error;
}

// The unpacked Node is for macOS, and is far more than these stand-ins can run. So Linux's runs in its place.
static int mac_execve(const char *program, char **arguments, char **environment) {
  if (access(program, X_OK) < 0) return -1;
  environ = environment;
  unsetenv("GODEBUG");
  return execv(strcmp(basename(program), "node") == 0 ? getenv("LINUX_NODE") : program, arguments);
}

const struct stand_in machine_stand_ins[] = {
    SAME(geteuid), SAME(getpid), SAME(getuid),
    {"execve", mac_execve},
    {"getpwuid_r", mac_getpwuid_r},
    {"sysconf", is_unknown}, // Go asks for the size of an account's record, and can do without.
    {"sysctl", mac_sysctl},
    {"sysctlbyname", is_unknown},
    {0},
};

// Stand-ins for files and folders. Names that start with MAC_ have the values of macOS's headers.
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <unistd.h>

#include "loader.h"

enum { MAC_AT_FDCWD = -2, MAC_AT_SYMLINK_NOFOLLOW = 0x20, MAC_AT_REMOVEDIR = 0x80, MAC_UTIME_OMIT = -2 };
enum { MAC_F_FULLFSYNC = 51, MAC_F_DUPFD_CLOEXEC = 67 };
enum { MAC_MNT_NOEXEC = 0x4, MAC_MNT_LOCAL = 0x1000 };

static const struct {
  int macos, ours;
} open_flags[] = {
    {0x4, O_NONBLOCK}, {0x8, O_APPEND}, {0x100, O_NOFOLLOW},     {0x200, O_CREAT},
    {0x400, O_TRUNC},  {0x800, O_EXCL}, {0x100000, O_DIRECTORY}, {0x1000000, O_CLOEXEC},
};

static int our_flags(int flags) {
  int result = flags & O_ACCMODE;
  for (size_t i = 0; i < sizeof open_flags / sizeof *open_flags; i++) {
    if (flags & open_flags[i].macos) result |= open_flags[i].ours;
  }
  return result;
}

static int macos_flags(int flags) {
  int result = flags & O_ACCMODE;
  for (size_t i = 0; i < sizeof open_flags / sizeof *open_flags; i++) {
    if (flags & open_flags[i].ours) result |= open_flags[i].macos;
  }
  return result;
}

static int our_folder(int folder) { return folder == MAC_AT_FDCWD ? AT_FDCWD : folder; }

static int mac_openat(int folder, const char *name, int flags, int mode) {
  return openat(our_folder(folder), name, our_flags(flags), mode);
}

static int mac_open(const char *name, int flags, int mode) { return mac_openat(MAC_AT_FDCWD, name, flags, mode); }

static int mac_fcntl(int file, int request, long value) {
  switch (request) {
  case F_DUPFD:
  case F_GETFD:
  case F_SETFD:
    return fcntl(file, request, value);
  case F_GETFL: {
    int flags = fcntl(file, F_GETFL);
    return flags < 0 ? -1 : macos_flags(flags);
  }
  case F_SETFL:
    return fcntl(file, F_SETFL, our_flags(value));
  case MAC_F_DUPFD_CLOEXEC:
    return fcntl(file, F_DUPFD_CLOEXEC, value);
  case MAC_F_FULLFSYNC:
    return fsync(file);
  }
  return fail_with(EINVAL);
}

struct mac_stat {
  uint32_t device;
  uint16_t mode, links;
  uint64_t inode;
  uint32_t owner, group, special_device;
  struct timespec accessed, modified, changed, born;
  uint64_t size, unused[5];
};

static int describe(int folder, const char *name, struct mac_stat *out, int flags) {
  struct stat s;
  if (fstatat(folder, name, &s, flags) < 0) return -1;
  *out = (struct mac_stat){
      .device = s.st_dev, .mode = s.st_mode, .links = s.st_nlink, .inode = s.st_ino, .owner = s.st_uid, .group = s.st_gid,
      .accessed = s.st_atim, .modified = s.st_mtim, .changed = s.st_ctim, .born = s.st_ctim, .size = s.st_size,
  };
  return 0;
}

static int mac_stat(const char *name, struct mac_stat *out) { return describe(AT_FDCWD, name, out, 0); }
static int mac_lstat(const char *name, struct mac_stat *out) { return describe(AT_FDCWD, name, out, AT_SYMLINK_NOFOLLOW); }
static int mac_fstat(int file, struct mac_stat *out) { return describe(file, "", out, AT_EMPTY_PATH); }

static int mac_fstatat(int folder, const char *name, struct mac_stat *out, int flags) {
  return describe(our_folder(folder), name, out, flags & MAC_AT_SYMLINK_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0);
}

// Only the start of the struct, up to the one field that the launcher reads.
struct mac_statfs {
  uint32_t unused[16], flags;
};

static int mac_statfs(const char *name, struct mac_statfs *out) {
  struct statvfs disk;
  if (statvfs(name, &disk) < 0) return -1;
  out->flags = MAC_MNT_LOCAL | (disk.f_flag & ST_NOEXEC ? MAC_MNT_NOEXEC : 0);
  return 0;
}

static int mac_unlinkat(int folder, const char *name, int flags) {
  if (unlinkat(our_folder(folder), name, flags & MAC_AT_REMOVEDIR ? AT_REMOVEDIR : 0) == 0) return 0;
  return fail_with(errno == EISDIR ? EPERM : errno);
}

static int mac_unlink(const char *name) { return mac_unlinkat(MAC_AT_FDCWD, name, 0); }

static ssize_t mac_readlinkat(int folder, const char *name, char *out, size_t size) {
  return readlinkat(our_folder(folder), name, out, size);
}

static int mac_utimensat(int folder, const char *name, const struct timespec given[2]) {
  struct timespec times[2] = {given[0], given[1]};
  for (int i = 0; i < 2; i++) {
    if (times[i].tv_nsec == MAC_UTIME_OMIT) times[i].tv_nsec = UTIME_OMIT;
  }
  return utimensat(our_folder(folder), name, times, 0);
}

// A clone is a new file with the same bytes, mode and times. Here it is a copy.
static int mac_clonefile(const char *from, const char *to) {
  struct stat s;
  int source = open(from, O_RDONLY | O_NOFOLLOW);
  if (source < 0 || fstat(source, &s) < 0) return -1;
  int clone = open(to, O_WRONLY | O_CREAT | O_EXCL, s.st_mode);
  ssize_t copied = clone < 0 ? -1 : 1;
  while (copied > 0) copied = sendfile(clone, source, NULL, s.st_size);
  int result = copied < 0 ? -1 : futimens(clone, (struct timespec[]){s.st_atim, s.st_mtim});
  close(source);
  if (clone >= 0) close(clone);
  return result;
}

struct mac_dirent {
  uint64_t inode, position;
  uint16_t size, name_length;
  uint8_t type;
  char name[1024];
};

static int mac_readdir_r(DIR *folder, struct mac_dirent *out, struct mac_dirent **result) {
  struct dirent *item = readdir(folder);
  *result = item ? out : NULL;
  if (item) {
    *out = (struct mac_dirent){.inode = item->d_ino, .size = sizeof *out, .name_length = strlen(item->d_name), .type = item->d_type};
    strcpy(out->name, item->d_name);
  }
  return 0;
}

// `link` is left out on purpose: on macOS the launcher must not make hard links.
const struct stand_in file_stand_ins[] = {
    SAME(access), SAME(chmod), SAME(close), SAME(closedir), SAME(dup), SAME(dup2), SAME(flock), SAME(getcwd),
    SAME(lseek), SAME(mkdir), SAME(pread), SAME(pwrite), SAME(read), SAME(readlink), SAME(rename), SAME(rmdir),
    SAME(symlink), SAME(umask), SAME(utimes), SAME(write),
    {"clonefile", mac_clonefile},
    {"fcntl", mac_fcntl},
    {"fdopendir$INODE64", fdopendir},
    {"fstat64", mac_fstat},
    {"fstatat64", mac_fstatat},
    {"lstat64", mac_lstat},
    {"open", mac_open},
    {"openat", mac_openat},
    {"readdir_r$INODE64", mac_readdir_r},
    {"readlinkat", mac_readlinkat},
    {"stat64", mac_stat},
    {"statfs64", mac_statfs},
    {"unlink", mac_unlink},
    {"unlinkat", mac_unlinkat},
    {"utimensat", mac_utimensat},
    {0},
};

// Joins imports to their stand-ins. The two systems number their errors differently, and Go asks only once where a
// thread's errno is. So every call passes through `relay`, which afterwards stores the error in macOS's numbers.
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#include "loader.h"

static __thread int macos_errno;

static int *where_errno_is(void) { return &macos_errno; }

void translate_errno(void) {
  switch (errno) {
  case EAGAIN: macos_errno = 35; break;
  case ENOTSUP: macos_errno = 45; break;
  case ELOOP: macos_errno = 62; break;
  case ENAMETOOLONG: macos_errno = 63; break;
  case ENOTEMPTY: macos_errno = 66; break;
  case EDQUOT: macos_errno = 69; break;
  case ENOSYS: macos_errno = 78; break;
  default: macos_errno = errno;
  }
}

// relay calls the function in r11 with the arguments as they are, and keeps its result.
void relay(void);
__asm__(".text\n"
        "relay:\n"
        "  push %rbp\n" // aligns the stack
        "  call *%r11\n"
        "  push %rax\n"
        "  push %rdx\n"
        "  call translate_errno\n"
        "  pop %rdx\n"
        "  pop %rax\n"
        "  pop %rbp\n"
        "  ret\n");

// through_relay writes the three instructions that hand one function to relay.
static uint64_t through_relay(void *function) {
  struct __attribute__((packed)) code {
    uint8_t move_to_r11[2];
    void *function;
    uint8_t move_to_r10[2];
    void *relay;
    uint8_t jump_to_r10[3];
  };
  struct code *code = mmap(NULL, sizeof *code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *code = (struct code){{0x49, 0xbb}, function, {0x49, 0xba}, relay, {0x41, 0xff, 0xe2}};
  return (uint64_t)code;
}

uint64_t address_of(const char *symbol) {
  const char *name = symbol + 1; // Mach-O puts an underscore before each name of C's.
  if (strcmp(name, "__error") == 0) return (uint64_t)where_errno_is;
  const struct stand_in *tables[] = {file_stand_ins, runtime_stand_ins, machine_stand_ins};
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
    for (const struct stand_in *row = tables[i]; row->name; row++) {
      if (strcmp(row->name, name) == 0) return through_relay(row->function);
    }
  }
  die("add a stand-in for this import", name);
}

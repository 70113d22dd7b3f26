// loader PROGRAM ARG...: runs a pure Go program for macOS on x64, on Linux x64.
//
// The CPU is the same, and such a program reaches the system only through the functions that it imports from
// libSystem. So this does dyld's work: it maps the segments away from their stated addresses, corrects the pointers,
// fills in the imports with stand-ins, and jumps to the entry.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loader.h"

// These follow <mach-o/loader.h>.
enum { MH_MAGIC_64 = 0xfeedfacf, CPU_TYPE_X86_64 = 0x1000007, SG_READ_ONLY = 0x10 };
enum { LC_UNIXTHREAD = 0x5, LC_SEGMENT_64 = 0x19, LC_DYLD_INFO_ONLY = 0x80000022 };
enum { REBASE_SET_TYPE = 1, REBASE_SET_PLACE = 2, REBASE_SOME = 5 };
enum { BIND_SET_LIBRARY = 1, BIND_SET_SPECIAL = 3, BIND_SET_SYMBOL = 4, BIND_SET_TYPE = 5, BIND_SET_PLACE = 7, BIND_ONE = 9 };

struct header {
  uint32_t magic, cpu, cpu_subtype, file_type, command_count, commands_size, flags, reserved;
};
struct command {
  uint32_t kind, size;
};
struct segment {
  struct command command;
  char name[16];
  uint64_t address, size, file_offset, file_size;
  uint32_t max_protection, protection, section_count, flags;
};
struct thread_state {
  struct command command;
  uint32_t flavor, count;
  uint64_t general_registers[16], instruction_pointer;
};
struct dyld_info {
  struct command command;
  uint32_t rebase_offset, rebase_size, bind_offset, bind_size;
};

// macOS never loads a program where it asks to be, so neither does this.
static const uint64_t slide = 0x12340000;

enum { MAX_SEGMENTS = 16 };
static const struct segment *segments[MAX_SEGMENTS];
static int segment_count;

void die(const char *problem, const char *detail) {
  fprintf(stderr, "loader: %s: %s\n", problem, detail);
  _exit(125);
}

static void *start_of(const struct segment *segment) { return (void *)(segment->address + slide); }

static void map_segment(const struct segment *segment, int file) {
  if (segment_count == MAX_SEGMENTS) die("too many segments", segment->name);
  segments[segment_count++] = segment;
  if (segment->protection == PROT_NONE) return; // __PAGEZERO

  // Zeros first, since a segment may be longer than its part of the file.
  void *start = start_of(segment);
  int protection = segment->protection;
  if (mmap(start, segment->size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != start ||
      mmap(start, segment->file_size, protection, MAP_PRIVATE | MAP_FIXED, file, segment->file_offset) != start) {
    die("cannot map a segment", segment->name);
  }
}

// read_place reads an offset in a segment, which is stored seven bits to a byte.
static uint64_t *read_place(int segment, const uint8_t **cursor) {
  uint64_t offset = 0;
  for (int shift = 0, more = 1; more; shift += 7) {
    uint8_t byte = *(*cursor)++;
    offset |= (uint64_t)(byte & 0x7f) << shift;
    more = byte & 0x80;
  }
  return (uint64_t *)((char *)start_of(segments[segment]) + offset);
}

// Both lists below are bytes with an operation in the high half and a small operand in the low one.
// Only the operations that Go's linker writes are known.

static void rebase(const uint8_t *cursor, const uint8_t *end) {
  uint64_t *place = NULL;
  while (cursor < end && *cursor) {
    int operation = *cursor >> 4, operand = *cursor & 0xf;
    cursor++;
    switch (operation) {
    case REBASE_SET_TYPE:
      break;
    case REBASE_SET_PLACE:
      place = read_place(operand, &cursor);
      break;
    case REBASE_SOME:
      for (int i = 0; i < operand; i++) *place++ += slide;
      break;
    default:
      die("unknown operation", "rebase");
    }
  }
}

static void bind(const uint8_t *cursor, const uint8_t *end) {
  uint64_t *place = NULL;
  const char *symbol = NULL;
  while (cursor < end && *cursor) {
    int operation = *cursor >> 4, operand = *cursor & 0xf;
    cursor++;
    switch (operation) {
    case BIND_SET_LIBRARY:
    case BIND_SET_SPECIAL:
    case BIND_SET_TYPE:
      break;
    case BIND_SET_SYMBOL:
      symbol = (const char *)cursor;
      cursor += strlen(symbol) + 1;
      break;
    case BIND_SET_PLACE:
      place = read_place(operand, &cursor);
      break;
    case BIND_ONE:
      *place++ = address_of(symbol);
      break;
    default:
      die("unknown operation", "bind");
    }
  }
}

// load puts a program into memory, and returns the address of its entry.
static uint64_t load(const char *path) {
  int file = open(path, O_RDONLY);
  const uint8_t *bytes = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  const struct header *header = (const struct header *)bytes;
  if (bytes == MAP_FAILED || header->magic != MH_MAGIC_64 || header->cpu != CPU_TYPE_X86_64) {
    die("not a program for macOS on x64", path);
  }

  const struct thread_state *state = NULL;
  const struct dyld_info *info = NULL;
  const uint8_t *next = bytes + sizeof *header;
  for (uint32_t i = 0; i < header->command_count; i++) {
    const struct command *command = (const struct command *)next;
    if (command->kind == LC_SEGMENT_64) map_segment((const struct segment *)command, file);
    if (command->kind == LC_UNIXTHREAD) state = (const struct thread_state *)command;
    if (command->kind == LC_DYLD_INFO_ONLY) info = (const struct dyld_info *)command;
    next += command->size;
  }
  close(file);
  if (!state || !info) die("not laid out as Go's linker does", path);

  rebase(bytes + info->rebase_offset, bytes + info->rebase_offset + info->rebase_size);
  bind(bytes + info->bind_offset, bytes + info->bind_offset + info->bind_size);
  for (int i = 0; i < segment_count; i++) {
    if (segments[i]->flags & SG_READ_ONLY) mprotect(start_of(segments[i]), segments[i]->size, PROT_READ);
  }
  return state->instruction_pointer + slide;
}

static char **push_list(char **top, char **list) {
  while (*list) *top++ = *list++;
  *top++ = NULL;
  return top;
}

// first_stack lays out what the kernel gives a new program: the number of arguments, and then three lists.
static char **first_stack(int count, char **arguments) {
  enum { HALF = 8 << 20 }; // The stack grows down from the middle.
  char **stack = (char **)((char *)malloc(2 * HALF) + HALF);
  char *facts[] = {NULL, NULL};
  if (asprintf(&facts[0], "executable_path=%s", arguments[0]) < 0) die("out of memory", arguments[0]);
  stack[0] = (char *)(intptr_t)count;
  push_list(push_list(push_list(stack + 1, arguments), environ), facts);
  return stack;
}

int main(int count, char **arguments) {
  if (count < 2) die("usage", "loader PROGRAM ARG...");
  uint64_t entry = load(arguments[1]);
  setenv("GODEBUG", "asyncpreemptoff=1", 1); // No signal is delivered, so Go must not wait for one.
  char **stack = first_stack(count - 1, arguments + 1);
  prepare_thread();
  __asm__ volatile("mov %0, %%rsp; jmp *%1" : : "r"(stack), "r"(entry) : "memory");
  __builtin_unreachable();
}

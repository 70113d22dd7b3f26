// What the loader's parts share.
#pragma once

#include <errno.h>
#include <stdint.h>

// A stand-in is a Linux function that takes and returns what the libSystem function of that name does.
// Each table of them ends with an empty row.
struct stand_in {
  const char *name;
  void *function;
};

extern const struct stand_in file_stand_ins[], runtime_stand_ins[], machine_stand_ins[];

// SAME is the row of a function that means the same on both systems.
#define SAME(function) {#function, function}

// address_of returns what a program calls for a symbol that it imports. A symbol with no stand-in ends the run.
uint64_t address_of(const char *symbol);

// prepare_thread must come before a thread's first Go code.
void prepare_thread(void);

_Noreturn void die(const char *problem, const char *detail);

static inline int fail_with(int error) {
  errno = error;
  return -1;
}

// What differs between systems, for the rest of this folder. posix.c and windows.c each define all
// of it, and also what libc.h, error.h and machine.h leave to the system.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// How many this thread may run on.
int weyl_processor_count(void);
double weyl_physical_memory(void);

/// Whether the address space is limited, and if so whether `bytes` more would fit.
bool weyl_address_space_is_limited(void);
bool weyl_address_space_has(size_t bytes);

/// As pthread_atfork. It does nothing where there is no fork.
void weyl_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/// Starts a thread that takes no signals, and that nobody joins.
bool weyl_start_background_thread(void *(*function)(void *));

typedef void weyl_any_function(void);

/// A function of a library that is loaded already, or NULL. Those that `user` needs come first.
weyl_any_function *weyl_find_function(weyl_any_function *user, const char *name);

// Where these fail they give -1, false or NULL, with the cause in errno.

const char *weyl_default_temporary_directory(void);
double weyl_free_bytes(const char *directory);
int weyl_open_nameless(const char *directory);
/// Makes an empty file `bytes` long, with room on the disk for all of it.
bool weyl_reserve_file(int file, int64_t bytes);
int weyl_duplicate_file(int file);
bool weyl_file_state(int file, int64_t *size, int64_t *modified);

void *weyl_map_file(int file, size_t size, bool writable);
void weyl_unmap_file(void *start, size_t size);
/// Gives back a mapped file's pages. Their contents stay in the file.
void weyl_drop_pages(const void *start, size_t size);
void weyl_read_ahead(int file, int64_t offset, int64_t size);
/// False unless all was copied. The caller then goes through the mapping.
bool weyl_read_at(int file, void *to, int64_t size, int64_t offset);
bool weyl_write_at(int file, const void *from, int64_t size, int64_t offset);

// Windows, with MinGW-w64's headers and its POSIX threads.
#include "os/system.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define PSAPI_VERSION 2 // Its functions are then in kernel32.
#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <math.h>
#include <psapi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "os/error.h"
#include "os/libc.h"
#include "os/machine.h"

static HANDLE handle_of(int file) {
    return (HANDLE)_get_osfhandle(file);
}

static bool succeeded(bool outcome) {
    if (outcome)
        return true;
    const DWORD cause = GetLastError();
    errno = cause == ERROR_DISK_FULL                                         ? ENOSPC
            : cause == ERROR_ACCESS_DENIED                                   ? EACCES
            : cause == ERROR_PATH_NOT_FOUND || cause == ERROR_DIRECTORY      ? ENOENT
            : cause == ERROR_NOT_ENOUGH_MEMORY || cause == ERROR_OUTOFMEMORY ? ENOMEM
                                                                             : EIO;
    return false;
}

// Idle threads cannot be joined while a library is being unloaded, so this one stays.
__attribute__((constructor)) static void stay_loaded(void) {
    static const char here;
    (void)GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                             &here, &(HMODULE){0});
}

int weyl_processor_count(void) {
    return pthread_num_processors_np();
}

double weyl_physical_memory(void) {
    MEMORYSTATUSEX about = {.dwLength = sizeof about};
    (void)GlobalMemoryStatusEx(&about);
    return (double)about.ullTotalPhys;
}

weyl_resident weyl_resident_memory(void) {
    PROCESS_MEMORY_COUNTERS about = {0};
    (void)GetProcessMemoryInfo(GetCurrentProcess(), &about, sizeof about);
    const int64_t all = (int64_t)about.WorkingSetSize;
    const int64_t own = (int64_t)about.PagefileUsage;
    return (weyl_resident){all, all > own ? all - own : 0};
}

void weyl_prefer_huge_pages(char *start, size_t size) {
    (void)start, (void)size;
}

bool weyl_address_space_is_limited(void) {
    return false;
}

bool weyl_address_space_has(size_t bytes) {
    (void)bytes;
    return true;
}

void weyl_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
}

bool weyl_start_background_thread(void *(*function)(void *)) {
    pthread_t thread;
    return pthread_create(&thread, NULL, function, NULL) == 0 && pthread_detach(thread) == 0;
}

// Windows has no search through what one library needs, so this looks in all.
weyl_any_function *weyl_find_function(weyl_any_function *user, const char *name) {
    HMODULE modules[1024];
    DWORD bytes = 0;
    if (!user || !EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &bytes))
        return NULL;
    FARPROC found = NULL;
    for (size_t i = 0; !found && i < min(bytes, sizeof modules) / sizeof *modules; i++)
        found = GetProcAddress(modules[i], name);
    return (weyl_any_function *)found;
}

static char temporary_directory[MAX_PATH + 1] = ".";

__attribute__((constructor)) static void find_temporary_directory(void) {
    (void)GetTempPathA(sizeof temporary_directory, temporary_directory);
}

const char *weyl_default_temporary_directory(void) {
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : temporary_directory;
}

double weyl_free_bytes(const char *directory) {
    ULARGE_INTEGER room = {0};
    return succeeded(GetDiskFreeSpaceExA(directory, &room, NULL, NULL)) ? (double)room.QuadPart
                                                                        : -1;
}

int weyl_open_nameless(const char *directory) {
    char path[MAX_PATH];
    if (!succeeded(GetTempFileNameA(directory, "wey", 0, path)))
        return -1;
    const int file = _open(path, _O_RDWR | _O_BINARY | _O_TEMPORARY | _O_NOINHERIT);
    if (file < 0)
        (void)DeleteFileA(path);
    return file;
}

bool weyl_reserve_file(int file, int64_t bytes) {
    return succeeded(
        SetFilePointerEx(handle_of(file), (LARGE_INTEGER){.QuadPart = bytes}, NULL, FILE_BEGIN) &&
        SetEndOfFile(handle_of(file)));
}

int weyl_duplicate_file(int file) {
    const int copy = _dup(file);
    if (copy >= 0)
        (void)SetHandleInformation(handle_of(copy), HANDLE_FLAG_INHERIT, 0);
    return copy;
}

bool weyl_file_state(int file, int64_t *size, int64_t *modified) {
    BY_HANDLE_FILE_INFORMATION about;
    if (!succeeded(GetFileInformationByHandle(handle_of(file), &about)))
        return false;
    const FILETIME time = about.ftLastWriteTime; // In units of 100 ns.
    *size = (int64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow;
    *modified = (int64_t)(((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100);
    return true;
}

void *weyl_map_file(int file, size_t size, bool writable) {
    HANDLE mapping = CreateFileMappingA(handle_of(file), NULL,
                                        writable ? PAGE_READWRITE : PAGE_READONLY, 0, 0, NULL);
    if (!succeeded(mapping))
        return NULL;
    void *start = MapViewOfFile(mapping, writable ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, size);
    (void)succeeded(start);
    (void)CloseHandle(mapping);
    return start;
}

void weyl_unmap_file(void *start, size_t size) {
    (void)size;
    (void)UnmapViewOfFile(start);
}

// Unlocking pages that are not locked takes them out of the working set.
void weyl_drop_pages(const void *start, size_t size) {
    (void)VirtualUnlock((void *)start, size);
}

void weyl_read_ahead(int file, int64_t offset, int64_t size) {
    (void)file, (void)offset, (void)size;
}

// Windows does not promise that ReadFile and WriteFile agree with a mapping of the same file.
bool weyl_read_at(int file, void *to, int64_t size, int64_t offset) {
    (void)file, (void)to, (void)size, (void)offset;
    return false;
}

bool weyl_write_at(int file, const void *from, int64_t size, int64_t offset) {
    (void)file, (void)from, (void)size, (void)offset;
    return false;
}

const char *weyl_error_text(int cause, char *buffer, size_t size) {
    return strerror_s(buffer, size, cause) == 0 ? buffer : "unknown error";
}

double weyl_log_gamma(double x) {
    return lgamma(x);
}

static weyl_status print_with_points(FILE *out, weyl_printer *print, void *context) {
    if (strcmp(localeconv()->decimal_point, ".") == 0)
        return print(out, context);
    char callers[256];
    const int mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    (void)snprintf(callers, sizeof callers, "%s", setlocale(LC_NUMERIC, NULL));
    (void)setlocale(LC_NUMERIC, "C");
    const weyl_status status = print(out, context);
    (void)setlocale(LC_NUMERIC, callers);
    if (mode != -1)
        (void)_configthreadlocale(mode);
    return status;
}

// There are no streams in memory. A temporary file stays in the system's cache.
weyl_status weyl_print_into(char *buffer, size_t room, weyl_printer *print, void *context,
                            size_t *length) {
    const int file = weyl_open_nameless(temporary_directory);
    FILE *out = file < 0 ? NULL : _fdopen(file, "w+b");
    if (!out) {
        if (file >= 0)
            (void)_close(file);
        return WEYL_ERR_MEMORY;
    }
    weyl_status status = print_with_points(out, print, context);
    if (status == WEYL_OK && (ferror(out) || fseek(out, 0, SEEK_SET) != 0))
        status = WEYL_ERR_MEMORY;
    *length = status == WEYL_OK ? fread(buffer, 1, room, out) : 0;
    (void)fclose(out);
    return status;
}
#endif

/// What every job shares: status, matrix views, notes, threads and progress. Include weyl/weyl.h.
#ifndef WEYL_CORE_H
#define WEYL_CORE_H

#include <stdbool.h>
#include <stdint.h>

#define WEYL_VERSION "0.1.0"

#ifdef __cplusplus
#define WEYL_API extern "C" __attribute__((visibility("default")))
#else
#define WEYL_API __attribute__((visibility("default")))
#endif

typedef enum {
    WEYL_OK,
    WEYL_ERR_ARGUMENT,    ///< An option or argument is wrong.
    WEYL_ERR_DATA,        ///< The data cannot be used: infinite, empty, too small.
    WEYL_ERR_MEMORY,      ///< An allocation failed.
    WEYL_ERR_CONVERGENCE, ///< An iteration did not converge.
    WEYL_ERR_CANCELLED,   ///< The progress callback returned false.
    WEYL_ERR_FILE,        ///< A file could not be read or written.
} weyl_status;

/// Why a call failed. Every function accepts NULL in its place.
typedef struct {
    char message[512]; ///< The cause and the remedy. It counts rows and columns from 1.
    int64_t row, col;  ///< The entry at fault, counted from 0, or -1.
} weyl_error;

typedef enum { WEYL_FLOAT64, WEYL_FLOAT32 } weyl_type;

/// A view of someone's numbers: entry (i, j) is `data[i * row_stride + j * col_stride]`.
typedef struct {
    void *data;
    weyl_type type;
    int64_t rows, cols;
    int64_t row_stride, col_stride; ///< In entries, not bytes. Any sign.
} weyl_matrix;

/// A view of an array stored row after row (C order).
WEYL_API weyl_matrix weyl_row_major(const void *data, weyl_type type, int64_t rows, int64_t cols);
/// A view of an array stored column after column (Fortran order).
WEYL_API weyl_matrix weyl_col_major(const void *data, weyl_type type, int64_t rows, int64_t cols);

/// Sentences about a result that its user should read.
typedef struct {
    int64_t count;
    char **text;
} weyl_notes;

/// Some entries of a matrix.
typedef struct {
    int64_t count;
    int64_t *places; ///< count x 2: the row and the column of each, from 0.
} weyl_entry_list;

/// The back ends that were built.
typedef enum { WEYL_DEVICE_CPU } weyl_device;

/// Their names, ending in NULL.
WEYL_API const char *const *weyl_device_names(void);
/// The device of that name. One that was not built, such as "cuda", is WEYL_ERR_DATA.
WEYL_API weyl_status weyl_find_device(const char *name, weyl_device *device, weyl_error *error);

/// Instruction sets, narrowest first.
typedef enum {
    WEYL_KERNELS_AUTO, ///< The widest that the processor and the variable WEYL_KERNELS allow.
    WEYL_KERNELS_BASELINE,
    WEYL_KERNELS_AVX2,
    WEYL_KERNELS_AVX512,
} weyl_kernel_set;

/// How a job runs. All zeros is the default.
typedef struct {
    int threads;             ///< 0: OMP_NUM_THREADS, or else all.
    uint64_t seed;           ///< Of every random draw.
    weyl_kernel_set kernels; ///< The widest instruction set to use.
    /** Called on the calling thread, about 20 times a second during long work. `fraction` is the
     * share of `stage` that is done, or NaN where that is unknown. Return false to cancel. */
    bool (*progress)(void *context, const char *stage, double fraction);
    void *context;
    weyl_device device;
} weyl_run;

/// The version of the library that is loaded.
WEYL_API const char *weyl_version(void);

#endif

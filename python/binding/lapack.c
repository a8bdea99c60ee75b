// The LAPACK table, filled from SciPy so that the package needs no library of its own.
#include "binding.h"

#include "weyl/lapack.h"

weyl_lapack_table weyl_lapack;

static bool borrow(PyObject *capsules, const char *name, void *slot) {
    PY_OWNED capsule = PyMapping_GetItemString(capsules, name);
    // A capsule's name is its C signature. Every LAPACK routine ends with the integer `info`.
    const char *signature = capsule ? PyCapsule_GetName(capsule) : NULL;
    if (!signature || !strstr(signature, "void (") || !strstr(signature, ", int *)")) {
        PyErr_Format(PyExc_ImportError,
                     "weyl needs a SciPy whose LAPACK has 32-bit integers, but its %s is '%s'",
                     name, signature ? signature : "missing");
        return false;
    }
    void *routine = PyCapsule_GetPointer(capsule, signature);
    memcpy(slot, &routine, sizeof routine);
    return routine != NULL;
}

bool py_borrow_lapack(void) {
    PY_OWNED lapack = PyImport_ImportModule("scipy.linalg.cython_lapack");
    PY_OWNED capsules = lapack ? PyObject_GetAttrString(lapack, "__pyx_capi__") : NULL;
    bool whole = capsules != NULL;
#define BORROW(name) whole = whole && borrow(capsules, #name, &weyl_lapack.name);
    WEYL_LAPACK_ROUTINES(BORROW)
    return whole;
}

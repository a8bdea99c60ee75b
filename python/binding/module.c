// The module weyl._core, made of whatever the other files register.
#include "binding.h"

static py_bindings *registered;

void py_register(py_bindings *bindings) {
    bindings->next = registered;
    registered = bindings;
}

const py_kind *py_kind_named(const char *name) {
    for (const py_bindings *file = registered; file; file = file->next)
        if (file->kind && strcmp(file->kind->type->name, name) == 0)
            return file->kind;
    PyErr_Format(PyExc_ValueError, "there is no result of kind '%s'", name);
    return NULL;
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weyl._core", .m_size = -1};
    PY_OWNED module = PyModule_Create(&definition);
    if (!module || !py_prepare_arrays() || !py_borrow_lapack() ||
        PyModule_AddStringConstant(module, "version", weyl_version()) < 0)
        return NULL;
    for (const py_bindings *file = registered; file; file = file->next)
        if (PyModule_AddFunctions(module, file->functions) < 0)
            return NULL;
    return Py_NewRef(module);
}

// The module weyl._core.
#include "binding.h"

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weyl._core", .m_size = -1};
    PyMethodDef *tables[] = {py_job_functions, py_record_functions, py_stack_functions,
                             py_worker_functions, NULL};
    PY_OWNED module = PyModule_Create(&definition);
    if (!module || !py_prepare_arrays() || !py_borrow_lapack() ||
        PyModule_AddIntConstant(module, "model_format", WEYL_MODEL_FORMAT) < 0 ||
        PyModule_AddStringConstant(module, "version", weyl_version()) < 0)
        return NULL;
    for (PyMethodDef **table = tables; *table; table++)
        if (PyModule_AddFunctions(module, *table) < 0)
            return NULL;
    return Py_NewRef(module);
}

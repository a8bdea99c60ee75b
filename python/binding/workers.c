// Requests on their way to other processes, and the functions that reply there.
// A request travels as ((kind, type, cols, step, optional_totals, scale), its input arrays).
#include "binding.h"

/// A copy, since a task may outlive the request.
static PyObject *new_input(weyl_matrix a) {
    PY_OWNED view = py_array(Py_None, a.data, "d", 2, (int64_t[]){a.rows, a.rows ? a.cols : 0},
                             (int64_t[]){a.row_stride, 1});
    return view ? PyObject_CallMethod(view, "copy", NULL) : NULL;
}

/// Copies an array that came back to `out`.
static bool receive(py_call *call, PyObject *array, weyl_matrix out) {
    PY_HOLDER(holder);
    weyl_matrix given;
    if (out.rows * out.cols == 0)
        return true;
    if (!py_matrix(&holder, array, PY_READ, &given))
        return false;
    if (weyl_copy_block(&given, &out, &call->run, &call->error) != WEYL_OK)
        PyErr_Format(PyExc_ValueError, "%s", call->error.message);
    return !PyErr_Occurred();
}

static bool ask(const py_workers *self, const weyl_block_request *request,
                const weyl_block_reply *reply) {
    PY_OWNED inputs = PyTuple_New(WEYL_PASS_INPUTS);
    for (int i = 0; inputs && i < WEYL_PASS_INPUTS; i++) {
        PyObject *input = new_input(request->inputs[i]);
        if (!input || PyTuple_SetItem(inputs, i, input) < 0)
            return false;
    }
    PY_OWNED returned =
        inputs ? PyObject_CallFunction(self->run, "(iiLLid)Oi", request->kind, request->type,
                                       (long long)request->cols, (long long)request->step,
                                       request->optional_totals, request->scale, inputs,
                                       WEYL_IN_ROW_SHIFT)
               : NULL;
    PyObject *per_row = NULL;
    PyObject *reduced = NULL;
    return returned && PyArg_ParseTuple(returned, "OO", &per_row, &reduced) &&
           receive(self->call, per_row, reply->per_row) &&
           receive(self->call, reduced,
                   weyl_row_major(reply->reduced, WEYL_FLOAT64, 1, weyl_answer_totals(request)));
}

static bool fetch(const py_workers *self, const weyl_piece *pieces, int64_t count) {
    PY_OWNED places = PyList_New(count);
    for (int64_t i = 0; places && i < count; i++) {
        const weyl_piece *p = pieces + i;
        PyObject *place = Py_BuildValue("LLLL", (long long)p->row, (long long)p->col,
                                        (long long)p->out.rows, (long long)p->out.cols);
        if (!place || PyList_SetItem(places, i, place) < 0)
            return false;
    }
    PY_OWNED arrays = places ? PyObject_CallFunctionObjArgs(self->gather, places, NULL) : NULL;
    for (int64_t i = 0; arrays && i < count; i++) {
        PyObject *array = PyList_GetItem(arrays, i);
        if (!array || !receive(self->call, array, pieces[i].out))
            return false;
    }
    return arrays != NULL;
}

// An exception in these two ends the job, and is still pending when the job returns.
static weyl_status run(void *context, const weyl_block_request *request,
                       const weyl_block_reply *reply, PY_UNUSED weyl_error *error) {
    const py_workers *self = context;
    PyEval_RestoreThread(self->call->thread);
    const bool done = !PyErr_Occurred() && ask(self, request, reply);
    self->call->thread = PyEval_SaveThread();
    return done ? WEYL_OK : WEYL_ERR_CANCELLED;
}

static weyl_status gather(void *context, const weyl_piece *pieces, int64_t count,
                          PY_UNUSED weyl_error *error) {
    const py_workers *self = context;
    PyEval_RestoreThread(self->call->thread);
    const bool done = !PyErr_Occurred() && fetch(self, pieces, count);
    self->call->thread = PyEval_SaveThread();
    return done ? WEYL_OK : WEYL_ERR_CANCELLED;
}

bool py_workers_from(PyObject *description, py_call *call, py_workers *self) {
    long long sizes[4];
    int single = 0;
    double speed = 0;
    if (!PyArg_ParseTuple(description, "LLpLdLOO", &sizes[0], &sizes[1], &single, &sizes[2], &speed,
                          &sizes[3], &self->run, &self->gather))
        return false;
    self->source = (weyl_blocks){single ? WEYL_FLOAT32 : WEYL_FLOAT64, sizes[0], sizes[1],
                                 .copy_bytes = sizes[3], .bytes_per_second = speed};
    self->workers = (weyl_workers){run, gather, self, sizes[2]};
    self->call = call;
    return true;
}

static bool request_from(py_holder *holder, PyObject *head, PyObject *inputs,
                         weyl_block_request *request) {
    int codes[3];
    long long sizes[2];
    double scale = 0;
    if (!PyArg_ParseTuple(head, "iiLLid", &codes[0], &codes[1], &sizes[0], &sizes[1], &codes[2],
                          &scale))
        return false;
    *request = (weyl_block_request){
        (weyl_pass_kind)codes[0], (weyl_type)codes[1], sizes[0], sizes[1], codes[2], scale, {{0}}};
    for (int i = 0; i < WEYL_PASS_INPUTS; i++) {
        PyObject *input = PyTuple_GetItem(inputs, i);
        if (!input || !py_matrix(holder, input, PY_READ, request->inputs + i))
            return false;
    }
    return true;
}

static PyObject *new_doubles(py_holder *holder, int64_t rows, int64_t cols, weyl_matrix *view) {
    PY_OWNED numpy = PyImport_ImportModule("numpy");
    PY_OWNED array =
        numpy ? PyObject_CallMethod(numpy, "empty", "((LL))", (long long)rows, (long long)cols)
              : NULL;
    if (!array || !py_matrix(holder, array, PY_WRITE, view))
        return NULL;
    *view = weyl_row_major(view->data, WEYL_FLOAT64, rows, cols);
    return Py_NewRef(array);
}

// reply(head, inputs, block, first_row, run) -> (per_row, reduced)
static PyObject *reply(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[3];
    long long first = 0;
    py_call call;
    PY_HOLDER(holder);
    weyl_block_request request;
    weyl_matrix block;
    if (!PyArg_ParseTuple(arguments, "OOOLO&", &given[0], &given[1], &given[2], &first,
                          py_call_from, &call) ||
        !request_from(&holder, given[0], given[1], &request) ||
        !py_matrix(&holder, given[2], PY_READ, &block))
        return NULL;
    const int64_t chosen =
        weyl_chosen_before(&request, first + block.rows) - weyl_chosen_before(&request, first);
    weyl_matrix views[2];
    PY_OWNED per_row = new_doubles(&holder, weyl_answer_lines(&request), chosen, views);
    PY_OWNED reduced =
        per_row ? new_doubles(&holder, 1, weyl_answer_totals(&request), views + 1) : NULL;
    if (!reduced || !PY_RUN(call, weyl_reply_for_block(&request, &block, first,
                                                       &(weyl_block_reply){views[0], views[1].data},
                                                       &call.run, &call.error)))
        return NULL;
    return PyTuple_Pack(2, per_row, reduced);
}

// merge(head, inputs, reduced, later, run)
static PyObject *merge(PY_UNUSED PyObject *module, PyObject *arguments) {
    PyObject *given[4];
    py_call call;
    PY_HOLDER(holder);
    weyl_block_request request;
    weyl_matrix reduced[2];
    if (!PyArg_ParseTuple(arguments, "OOOOO&", &given[0], &given[1], &given[2], &given[3],
                          py_call_from, &call) ||
        !request_from(&holder, given[0], given[1], &request) ||
        !py_matrix(&holder, given[2], PY_WRITE, reduced) ||
        !py_matrix(&holder, given[3], PY_READ, reduced + 1))
        return NULL;
    return PY_PERFORM(call, weyl_merge_replies(&request, reduced[0].data, reduced[1].data,
                                               &call.run, &call.error));
}

PyMethodDef py_worker_functions[] = {PY_FUNCTION(reply), PY_FUNCTION(merge), {0}};

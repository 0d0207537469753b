// The base of ptxrun.Kernel. A call that can be enqueued has no time for any Python, so it is made
// here, and every other goes to the subclass's _call.
#include "core.h"

enum { MOST_QUICK = 24 };

typedef struct {
    PyObject base;
    ptxrun_pipeline *pipeline;
    PyThread_type_lock lock; // never waited for with the interpreter's held
    PyObject *library;       // of the last arrays on a GPU: (type, export, current stream); or NULL
} Pipeline;

static PyObject *load(PyObject *object, PyObject *args) {
    Pipeline *self = (Pipeline *)object;
    PyObject *capsule, *options;
    ptxrun_device *device;
    const char *kernel, **words;
    if (self->lock)
        return PyErr_Format(PyExc_RuntimeError, "the kernel is loaded already");
    if (!PyArg_ParseTuple(args, "OyO!", &capsule, &kernel, &PyTuple_Type, &options) ||
        !(device = device_of(capsule)))
        return NULL;
    if (!(self->lock = PyThread_allocate_lock()))
        return PyErr_NoMemory();
    if (!(words = words_of(options)))
        return NULL;
    const ptxrun_error *error;
    PyThreadState *state = PyEval_SaveThread();
    ptxrun_status status = ptxrun_pipeline_load(device, kernel, words, &self->pipeline, &error);
    PyEval_RestoreThread(state);
    PyMem_Free((void *)words);
    return status == PTXRUN_OK ? text_object(ptxrun_pipeline_warnings(self->pipeline))
                               : error_raise(error);
}

static void destroy(PyObject *object) {
    Pipeline *self = (Pipeline *)object;
    PyThreadState *state = PyEval_SaveThread();
    ptxrun_pipeline_free(self->pipeline);
    PyEval_RestoreThread(state);
    if (self->lock)
        PyThread_free_lock(self->lock);
    Py_XDECREF(self->library);
    Py_TYPE(object)->tp_free(object);
}

// Each item is (name, value, image), with None for what it lacks.
static bool read_bindings(PyObject *items, ptxrun_binding *bindings) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items); i++) {
        PyObject *image;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(items, i), "zzO", &bindings[i].name,
                              &bindings[i].value, &image) ||
            (image != Py_None && !(bindings[i].image = image_of(image))))
            return false;
    }
    return true;
}

// The images that the library has made, with None for the caller's own.
static PyObject *take_outputs(PyObject *asked, const ptxrun_call *call) {
    PyObject *made = PyList_New(0);
    for (size_t i = 0; i < call->output_count; i++) {
        bool is_new = PyTuple_GET_ITEM(PyTuple_GET_ITEM(asked, (Py_ssize_t)i), 2) == Py_None;
        PyObject *image = is_new ? image_object(call->outputs[i].image) : Py_BuildValue("");
        if (!image || (made && PyList_Append(made, image) < 0))
            Py_CLEAR(made);
        Py_XDECREF(image);
    }
    return made;
}

static PyObject *perform_call(Pipeline *self, bool launches, const ptxrun_call *call,
                              PyObject *outputs) {
    const ptxrun_error *error;
    PyThreadState *state = PyEval_SaveThread();
    PyThread_acquire_lock(self->lock, WAIT_LOCK);
    ptxrun_status status =
        (launches ? ptxrun_pipeline_run : ptxrun_pipeline_plan)(self->pipeline, call, &error);
    PyEval_RestoreThread(state);
    PyObject *warnings = text_object(ptxrun_pipeline_warnings(self->pipeline)),
             *printed = text_object(ptxrun_pipeline_printed(self->pipeline));
    PyThread_release_lock(self->lock);
    return Py_BuildValue("NNN",
                         status == PTXRUN_OK ? take_outputs(outputs, call) : error_object(error),
                         warnings, printed);
}

static PyObject *perform(PyObject *object, PyObject *args) {
    Pipeline *self = (Pipeline *)object;
    PyObject *arguments, *outputs, *outcome = NULL;
    int launches;
    if (!self->pipeline)
        return PyErr_Format(PyExc_RuntimeError, "the kernel is not loaded");
    if (!PyArg_ParseTuple(args, "pO!O!", &launches, &PyTuple_Type, &arguments, &PyTuple_Type,
                          &outputs))
        return NULL;
    size_t given = (size_t)PyTuple_GET_SIZE(arguments), asked = (size_t)PyTuple_GET_SIZE(outputs);
    ptxrun_binding *all = PyMem_Calloc(given + asked + 1, sizeof *all);
    if (!all)
        return PyErr_NoMemory();
    if (read_bindings(arguments, all) && read_bindings(outputs, all + given))
        outcome =
            perform_call(self, launches, &(ptxrun_call){all, given, all + given, asked}, outputs);
    PyMem_Free(all);
    return outcome;
}

// 1 if it is launched, 0 if it must be run, and -1 with an exception.
static int enqueue_call(Pipeline *self, const ptxrun_call *call) {
    if (!self->pipeline || !PyThread_acquire_lock(self->lock, NOWAIT_LOCK))
        return 0;
    const ptxrun_error *error;
    // The driver blocks once its queue is full.
    PyThreadState *state = PyEval_SaveThread();
    ptxrun_status status = ptxrun_pipeline_enqueue(self->pipeline, call, &error);
    PyThread_release_lock(self->lock);
    PyEval_RestoreThread(state);
    if (status == PTXRUN_OK || status == PTXRUN_UNPREPARED)
        return status == PTXRUN_OK;
    error_raise(error);
    return -1;
}

static PyObject *enqueue(PyObject *object, PyObject *args) {
    PyObject *arguments, *outputs;
    ptxrun_binding all[MOST_QUICK] = {{0}};
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &arguments, &PyTuple_Type, &outputs))
        return NULL;
    size_t given = (size_t)PyTuple_GET_SIZE(arguments), asked = (size_t)PyTuple_GET_SIZE(outputs);
    if (given + asked > MOST_QUICK)
        Py_RETURN_FALSE;
    if (!read_bindings(arguments, all) || !read_bindings(outputs, all + given))
        return NULL;
    int launched = enqueue_call((Pipeline *)object, &(ptxrun_call){all, given, all + given, asked});
    return launched < 0 ? NULL : PyBool_FromLong(launched);
}

typedef struct {
    PyObject *type, *export;
    void *stream;
    ptxrun_binding bindings[MOST_QUICK];
    PyObject *held[MOST_QUICK]; // what each points into
    size_t count;
} Quick;

// False for what only _call knows, or with an exception.
static bool quick_add(Quick *quick, const char *name, PyObject *value) {
    bool is_array = (PyObject *)Py_TYPE(value) == quick->type,
         is_number = name && (PyFloat_CheckExact(value) || PyLong_CheckExact(value));
    if (quick->count == MOST_QUICK || !(is_array || is_number))
        return false;
    PyObject *held = is_array ? PyObject_CallOneArg(quick->export, value) : PyObject_Repr(value);
    if (!held)
        return false;
    ptxrun_binding *binding = &quick->bindings[quick->count];
    quick->held[quick->count++] = held;
    *binding = (ptxrun_binding){name, is_array ? NULL : PyUnicode_AsUTF8(held),
                                is_array ? image_over_tensor(held, quick->stream) : NULL};
    return binding->value || binding->image;
}

// Gives the output, which is the last binding; or NULL.
static PyObject *quick_gather(Quick *quick, PyObject *args, PyObject *keywords) {
    PyObject *key, *value, *out = NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); i++)
        if (!quick_add(quick, NULL, PyTuple_GET_ITEM(args, i)))
            return NULL;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8(key);
        if (name && strcmp(name, "out") == 0)
            out = value;
        else if (!name || !quick_add(quick, name, value))
            return NULL;
    }
    return out && quick_add(quick, NULL, out) ? out : NULL;
}

// Gives the output; or NULL, with an exception only if the launch itself has failed.
static PyObject *call_quickly(Pipeline *self, PyObject *library, PyObject *args,
                              PyObject *keywords) {
    PyObject *stream = PyObject_CallNoArgs(PyTuple_GET_ITEM(library, 2));
    Quick quick;
    quick.type = PyTuple_GET_ITEM(library, 0);
    quick.export = PyTuple_GET_ITEM(library, 1);
    quick.stream = stream ? PyLong_AsVoidPtr(stream) : NULL;
    quick.count = 0;
    Py_XDECREF(stream);
    PyObject *out = PyErr_Occurred() ? NULL : quick_gather(&quick, args, keywords);
    if (!out && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    if (out && enqueue_call(self, &(ptxrun_call){quick.bindings, quick.count - 1,
                                                 &quick.bindings[quick.count - 1], 1}) != 1)
        out = NULL;
    while (quick.count--) {
        ptxrun_image_free(quick.bindings[quick.count].image);
        Py_DECREF(quick.held[quick.count]);
    }
    Py_XINCREF(out);
    return out;
}

static PyObject *call(PyObject *object, PyObject *args, PyObject *keywords) {
    Pipeline *self = (Pipeline *)object;
    PyObject *library = self->library;
    if (library && keywords) {
        Py_INCREF(library);
        PyObject *out = call_quickly(self, library, args, keywords);
        Py_DECREF(library);
        if (out || PyErr_Occurred())
            return out;
    }
    PyObject *method = PyObject_GetAttrString(object, "_call"),
             *result = method ? PyObject_Call(method, args, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *expect_library(PyObject *object, PyObject *args) {
    PyObject *type, *export, *stream;
    if (!PyArg_ParseTuple(args, "OOO", &type, &export, &stream))
        return NULL;
    Py_INCREF(args);
    Py_XSETREF(((Pipeline *)object)->library, args);
    Py_RETURN_NONE;
}

static PyObject *interrupt(PyObject *object, PyObject *unused) {
    (void)unused;
    if (((Pipeline *)object)->pipeline)
        ptxrun_pipeline_interrupt(((Pipeline *)object)->pipeline);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"_load", load, METH_VARARGS, NULL},
                                {"_perform", perform, METH_VARARGS, NULL},
                                {"_enqueue", enqueue, METH_VARARGS, NULL},
                                {"_expect_library", expect_library, METH_VARARGS, NULL},
                                {"_interrupt", interrupt, METH_NOARGS, NULL},
                                {0}};

PyTypeObject pipeline_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ptxrun._core.Pipeline",
    .tp_basicsize = sizeof(Pipeline),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = destroy,
    .tp_call = call,
    .tp_methods = methods,
};

#include "core.h"

#define DEVICE "ptxrun.device"

PyObject *text_object(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *error_object(const ptxrun_error *error) {
    PyObject *module = PyImport_ImportModule("ptxrun._errors");
    PyObject *object =
        module ? PyObject_CallMethod(module, "Error", "NNNiNI", text_object(error->message),
                                     text_object(error->remedy), text_object(error->detail),
                                     (int)error->status, text_object(error->file), error->line)
               : NULL;
    Py_XDECREF(module);
    ptxrun_error_free(error);
    return object;
}

PyObject *error_raise(const ptxrun_error *error) {
    PyObject *object = error_object(error);
    if (object)
        PyErr_SetObject((PyObject *)Py_TYPE(object), object);
    Py_XDECREF(object);
    return NULL;
}

const char **words_of(PyObject *tuple) {
    Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    const char **words = (const char **)PyMem_Calloc((size_t)count + 1, sizeof *words);
    if (!words)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; words && i < count; i++)
        if (PyBytes_AsStringAndSize(PyTuple_GET_ITEM(tuple, i), (char **)&words[i], NULL) < 0) {
            PyMem_Free((void *)words);
            return NULL;
        }
    return words;
}

ptxrun_device *device_of(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, DEVICE);
}

// A device is never freed: the package keeps it, and the driver may be gone by the exit.
static PyObject *open_device(PyObject *module, PyObject *args) {
    (void)module;
    const char *name;
    ptxrun_device *device;
    const ptxrun_error *error;
    if (!PyArg_ParseTuple(args, "z", &name))
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    ptxrun_status status = ptxrun_device_open(name, &device, &error);
    PyEval_RestoreThread(state);
    return status != PTXRUN_OK ? error_raise(error)
                               : Py_BuildValue("Ns", PyCapsule_New(device, DEVICE, NULL),
                                               ptxrun_device_name(device));
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyMethodDef functions[] = {{"open_device", open_device, METH_VARARGS, NULL}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ptxrun._core", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddFunctions(module, image_functions) < 0 ||
                   PyModule_AddType(module, &pipeline_type) < 0 ||
                   PyModule_AddStringConstant(module, "version", ptxrun_version()) < 0))
        Py_CLEAR(module);
    return module;
}

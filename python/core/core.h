// ptxrun._core: libptxrun's calls for Python. _core.pyi describes them, and the package has the
// rest.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <ptxrun.h>

// module.c
// Gives a ptxrun.Error, and frees the library's.
PyObject *error_object(const ptxrun_error *error);
// Always NULL.
PyObject *error_raise(const ptxrun_error *error);
PyObject *text_object(const char *text);
// A tuple of bytes as words that end with NULL, for PyMem_Free.
const char **words_of(PyObject *tuple);
ptxrun_device *device_of(PyObject *capsule);

// images.c
extern PyMethodDef image_functions[];
// It owns the image, even if it fails.
PyObject *image_object(ptxrun_image *image);
ptxrun_image *image_of(PyObject *capsule);
// The DLPack capsule is not consumed, and must outlive the image.
ptxrun_image *image_over_tensor(PyObject *capsule, void *stream);

// pipeline.c
extern PyTypeObject pipeline_type;

// Images, as capsules.
#include "core.h"

#define IMAGE "ptxrun.image"

enum { MOST_AXES = 4 };

// What DLPack's capsule points to starts so.
typedef struct {
    char *data;
    int32_t device_type, device_id, axes;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; // the latter in samples; or NULL
    uint64_t byte_offset;
} Tensor;

enum { TENSOR_CUDA = 2, TENSOR_CUDA_MANAGED = 13 };
enum { TENSOR_INT, TENSOR_UINT, TENSOR_FLOAT, TENSOR_BOOL = 6 };

static void free_capsule(PyObject *capsule) {
    ptxrun_image_free(image_of(capsule));
}

PyObject *image_object(ptxrun_image *image) {
    PyObject *capsule = image ? PyCapsule_New(image, IMAGE, free_capsule) : NULL;
    if (!capsule)
        ptxrun_image_free(image);
    return capsule;
}

ptxrun_image *image_of(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, IMAGE);
}

static ptxrun_image *image_over(const ptxrun_array *array) {
    ptxrun_image *image = NULL;
    const ptxrun_error *error;
    if (ptxrun_image_wrap(array, &image, &error) != PTXRUN_OK)
        error_raise(error);
    return image;
}

// 0 for one that the library lacks, and refuses.
static ptxrun_type type_of(const Tensor *tensor) {
    static const ptxrun_type types[][4] = {
        [TENSOR_INT] = {PTXRUN_I8, PTXRUN_I16, PTXRUN_I32, PTXRUN_I64},
        [TENSOR_UINT] = {PTXRUN_U8, PTXRUN_U16, PTXRUN_U32, PTXRUN_U64},
        [TENSOR_FLOAT] = {0, PTXRUN_F16, PTXRUN_F32, PTXRUN_F64},
        [TENSOR_BOOL] = {PTXRUN_BOOL}};
    for (unsigned i = 0; i < 4 && tensor->code <= TENSOR_BOOL && tensor->lanes == 1; i++)
        if (tensor->bits == 8U << i)
            return types[tensor->code][i];
    return 0;
}

ptxrun_image *image_over_tensor(PyObject *capsule, void *stream) {
    const Tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor)
        return NULL;
    ptxrun_array array = {.data = tensor->data ? tensor->data + tensor->byte_offset : NULL,
                          .type = type_of(tensor),
                          .axes = tensor->axes,
                          .has_strides = tensor->strides != NULL,
                          .on_gpu = tensor->device_type == TENSOR_CUDA ||
                                    tensor->device_type == TENSOR_CUDA_MANAGED,
                          .gpu = tensor->device_id,
                          .stream = stream};
    for (int axis = 0; axis < tensor->axes && axis < MOST_AXES; axis++) {
        array.shape[axis] = (size_t)tensor->shape[axis];
        array.strides[axis] = tensor->strides ? tensor->strides[axis] * (tensor->bits / 8) : 0;
    }
    return image_over(&array);
}

static PyObject *wrap_tensor(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *capsule, *number;
    if (!PyArg_ParseTuple(args, "OO", &capsule, &number))
        return NULL;
    void *stream = PyLong_AsVoidPtr(number);
    return PyErr_Occurred() ? NULL : image_object(image_over_tensor(capsule, stream));
}

static PyObject *wrap_host(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *owner;
    Py_buffer view;
    int type;
    if (!PyArg_ParseTuple(args, "Oi", &owner, &type) ||
        PyObject_GetBuffer(owner, &view, PyBUF_STRIDES) < 0)
        return NULL;
    ptxrun_array array = {
        .data = view.buf, .type = (ptxrun_type)type, .axes = view.ndim, .has_strides = true};
    for (int axis = 0; axis < view.ndim && axis < MOST_AXES; axis++) {
        array.shape[axis] = (size_t)view.shape[axis];
        array.strides[axis] = view.strides[axis];
    }
    PyBuffer_Release(&view);
    return image_object(image_over(&array));
}

static PyObject *describe(PyObject *module, PyObject *capsule) {
    (void)module;
    const ptxrun_image *image = image_of(capsule);
    if (!image)
        return NULL;
    const ptxrun_array *array = ptxrun_image_array(image);
    const size_t *shape = array->shape;
    return Py_BuildValue("Nii(nnnn)N", PyLong_FromVoidPtr(array->data), (int)array->type,
                         array->axes, shape[0], shape[1], shape[2], shape[3],
                         text_object(ptxrun_image_warnings(image)));
}

static PyObject *read_file(PyObject *module, PyObject *args) {
    (void)module;
    const char *path;
    ptxrun_image *image;
    const ptxrun_error *error;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    ptxrun_status status = ptxrun_image_read(path, &image, &error);
    PyEval_RestoreThread(state);
    return status == PTXRUN_OK ? image_object(image) : error_raise(error);
}

static PyObject *write_file(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *capsule;
    const char *path;
    ptxrun_image *image;
    const ptxrun_error *error;
    if (!PyArg_ParseTuple(args, "Oy", &capsule, &path) || !(image = image_of(capsule)))
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    ptxrun_status status = ptxrun_image_write(image, path, &error);
    PyEval_RestoreThread(state);
    return status == PTXRUN_OK ? text_object(ptxrun_image_warnings(image)) : error_raise(error);
}

static PyObject *compare(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *first, *second, *options;
    const ptxrun_image *a, *b;
    const char **words;
    if (!PyArg_ParseTuple(args, "OOO!", &first, &second, &PyTuple_Type, &options) ||
        !(a = image_of(first)) || !(b = image_of(second)) || !(words = words_of(options)))
        return NULL;
    ptxrun_comparison c;
    const ptxrun_error *error;
    PyThreadState *state = PyEval_SaveThread();
    ptxrun_status status = ptxrun_compare(a, b, words, &c, &error);
    PyEval_RestoreThread(state);
    PyMem_Free((void *)words);
    return status != PTXRUN_OK
               ? error_raise(error)
               : Py_BuildValue("NndddN", PyBool_FromLong(c.match), c.different_pixels, c.max_error,
                               c.rmse, c.psnr, text_object(c.summary));
}

PyMethodDef image_functions[] = {{"wrap_tensor", wrap_tensor, METH_VARARGS, NULL},
                                 {"wrap_host", wrap_host, METH_VARARGS, NULL},
                                 {"describe", describe, METH_O, NULL},
                                 {"read", read_file, METH_VARARGS, NULL},
                                 {"write", write_file, METH_VARARGS, NULL},
                                 {"compare", compare, METH_VARARGS, NULL},
                                 {0}};

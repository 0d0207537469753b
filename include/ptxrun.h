// libptxrun: runs CUDA kernels on images, on a GPU or on ptxrun's CPU device.
// Build with: cc app.c $(pkg-config --cflags --libs ptxrun)
//
// It is the engine of the `ptxrun` command and takes that command's options, so the pixels and the
// errors are the same. An array in memory counts as an NPY file of its type and shape does.
//
// Errors. A call that can fail returns a status. If that is not PTXRUN_OK and `error` is not NULL,
// `*error` is set to an object for the caller to free; otherwise it is left alone. A call that
// fails makes no handle. Running out of memory is PTXRUN_SYSTEM, and never an abort.
//
// Threads. Any thread may use a handle, one at a time. Pipelines that share a device, or that only
// read the same image, may run at once. No handle survives a fork.
//
// The process. The library prints nothing, never exits, handles no signal, and leaves the locale
// and the current CUDA context as they were. It compiles in child processes, which end before the
// call does: they raise SIGCHLD, and it waits for no others. While a cubin or a fatbin runs on a
// GPU, standard output is diverted, since the driver sends its printf nowhere else.
//
// Faults. On the CPU device, a fault or a timeout fails that call alone. On a GPU, kernels run in
// the primary context, which the CUDA runtime, CuPy and PyTorch use too. A fault there is
// PTXRUN_FAULT, and the process goes on, but CUDA has then ended that context for good: all that
// any library had on the GPU is lost, and only a new process gets the GPU back. A timeout is as
// final for ptxrun, and its kernel runs on until the process ends. The CPU device still works, and
// handles may still be freed. Try a new kernel with "--check" first.
#ifndef PTXRUN_H
#define PTXRUN_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// From 2 to 5, these are the command's exit codes.
typedef enum ptxrun_status {
    PTXRUN_OK = 0,
    PTXRUN_USAGE = 2,       // a wrong option, argument or file
    PTXRUN_COMPILE = 3,     // the kernel does not compile or load
    PTXRUN_FAULT = 4,       // it faulted, failed a check or timed out
    PTXRUN_SYSTEM = 5,      // memory, the driver, the GPU or NVRTC is missing or has failed
    PTXRUN_UNPREPARED = 6,  // see ptxrun_pipeline_enqueue
    PTXRUN_INTERRUPTED = 7, // see ptxrun_pipeline_interrupt
} ptxrun_status;

// Only the library makes one, so members may be added. No string is NULL.
typedef struct ptxrun_error {
    ptxrun_status status;
    const char *message; // what failed, and on what
    const char *remedy;  // what to do; may be empty
    const char *detail;  // such as the compiler's log; may be empty
    const char *file;    // the source at fault; may be empty
    unsigned line;       // in that file, from 1; or 0
} ptxrun_error;

// Like every function that frees, it ignores NULL.
void ptxrun_error_free(const ptxrun_error *error);

// Such as "0.1.0".
const char *ptxrun_version(void);

// ---- Devices

typedef struct ptxrun_device ptxrun_device;

// `name` is "cpu", "gpu", "gpu:N", or "auto", which takes the CPU if there is no GPU. NULL stands
// for PTXRUN_DEVICE, or else "auto".
ptxrun_status ptxrun_device_open(const char *name, ptxrun_device **device,
                                 const ptxrun_error **error);
// "cpu" or "gpu:N".
const char *ptxrun_device_name(const ptxrun_device *device);
// Its pipelines keep it open for as long as they need it.
void ptxrun_device_free(ptxrun_device *device);

// ---- Images

// Signed and unsigned integers, floats, and a byte of 0 or 1; in the host's byte order.
typedef enum ptxrun_type {
    PTXRUN_U8 = 1,
    PTXRUN_I8,
    PTXRUN_U16,
    PTXRUN_I16,
    PTXRUN_U32,
    PTXRUN_I32,
    PTXRUN_U64,
    PTXRUN_I64,
    PTXRUN_F16,
    PTXRUN_F32,
    PTXRUN_F64,
    PTXRUN_BOOL,
} ptxrun_type;

// Where an image's samples are. The shape is {width}, {height, width} or {depth, height, width},
// and the last two may end with up to 4 channels: grey, grey and alpha, RGB or RGBA.
typedef struct ptxrun_array {
    void *data; // the first sample
    ptxrun_type type;
    int axes; // from 1 to 4
    size_t shape[4];
    bool has_strides;     // else it is packed, with the last axis innermost
    ptrdiff_t strides[4]; // in bytes; any will do
    bool on_gpu;          // `data` is a device pointer of the primary context
    int gpu;              // which one, from 0
    void *stream;         // the CUstream whose work on it comes first; NULL for the default one
} ptxrun_array;

typedef struct ptxrun_image ptxrun_image;

// Makes an image of the caller's memory, which must outlive it. Nothing is copied.
ptxrun_status ptxrun_image_wrap(const ptxrun_array *array, ptxrun_image **image,
                                const ptxrun_error **error);
// Reads a PNG, JPEG, TIFF, Netpbm or NPY file.
ptxrun_status ptxrun_image_read(const char *path, ptxrun_image **image, const ptxrun_error **error);
// Writes an image on the host as `-o` would, in the format of the path's ending. The file appears
// whole or not at all.
ptxrun_status ptxrun_image_write(ptxrun_image *image, const char *path, const ptxrun_error **error);
// It lasts as long as the image. One that the library made is packed, and on the host.
const ptxrun_array *ptxrun_image_array(const ptxrun_image *image);
// What its reading or its last writing lost, a line for each thing; or "".
const char *ptxrun_image_warnings(const ptxrun_image *image);
void ptxrun_image_free(ptxrun_image *image);

// Errors are on the 0..255 scale, whatever the types. The figures are 0 if the sizes differ.
typedef struct ptxrun_comparison {
    bool match;
    size_t different_pixels; // those that are off by more than the tolerance
    double max_error, rmse;
    double psnr;        // in dB; infinite for equal images
    char summary[1024]; // as `ptxrun compare -v` prints it
} ptxrun_comparison;

// Compares two images on the host. That they differ is no failure: see `match`. `options` is NULL,
// for an exact comparison, or words that end with NULL: --tolerance, --allow, --min-psnr,
// --min-ssim, --ignore-alpha and --diff, with their values.
ptxrun_status ptxrun_compare(const ptxrun_image *a, const ptxrun_image *b,
                             const char *const *options, ptxrun_comparison *comparison,
                             const ptxrun_error **error);

// ---- Pipelines

// A compiled kernel, or a chain of them. It keeps its plans and its memory from call to call, and
// no call sees what another left.
typedef struct ptxrun_pipeline ptxrun_pipeline;

// `kernel` is FILE[:NAME] or a built-in's name. `options` is NULL, or words that end with NULL, as
// `ptxrun run` takes them: those of the compiler, arguments, samplers, the launch and loops (but
// for --every), with --then, --check, --timeout, --limit and -j. With --check it runs on the CPU,
// unless a GPU was opened by name, which is then an error.
ptxrun_status ptxrun_pipeline_load(ptxrun_device *device, const char *kernel,
                                   const char *const *options, ptxrun_pipeline **pipeline,
                                   const ptxrun_error **error);
void ptxrun_pipeline_free(ptxrun_pipeline *pipeline);

// As an argument:
//   {.image = in}                       the next input image
//   {.name = "mask", .image = mask}     as --arg mask=FILE
//   {.name = "sigma", .value = "2"}     as --arg sigma=2; in a chain, to each kernel that has it
// As an output, with the name that -o would take, or none for the next one:
//   {0}                                 `image` is set to a new one, for the caller to free
//   {.image = out}                      that is filled, and must have the result's type and shape
typedef struct ptxrun_binding {
    const char *name, *value;
    ptxrun_image *image;
} ptxrun_binding;

typedef struct ptxrun_call {
    const ptxrun_binding *arguments;
    size_t argument_count;
    ptxrun_binding *outputs;
    size_t output_count;
} ptxrun_call;

// Runs the kernels, and waits for them. Inputs are left as they are, unless they are outputs too,
// and what a kernel does not write is zero. After a failure, the outputs' contents are unknown.
ptxrun_status ptxrun_pipeline_run(ptxrun_pipeline *pipeline, const ptxrun_call *call,
                                  const ptxrun_error **error);
// Launches nothing. New outputs have their type and shape, and NULL for data, and
// ptxrun_pipeline_printed gives what --explain would.
ptxrun_status ptxrun_pipeline_plan(ptxrun_pipeline *pipeline, const ptxrun_call *call,
                                   const ptxrun_error **error);
// Launches on the images' own memory and stream, and does not wait: so there is no timeout, and
// CUDA tells of a fault at some later call. It needs one kernel over pointers, images that are
// packed on the GPU with one stream, and an earlier ptxrun_pipeline_run with the same shapes and
// values; a float that steers no branch or address may differ. Otherwise it does nothing, and
// gives PTXRUN_UNPREPARED with no error object: call ptxrun_pipeline_run then.
ptxrun_status ptxrun_pipeline_enqueue(ptxrun_pipeline *pipeline, const ptxrun_call *call,
                                      const ptxrun_error **error);
// Has a run that is under way give PTXRUN_INTERRUPTED; on a GPU, once its launch has ended. Any
// thread or signal handler may call this, at any time.
void ptxrun_pipeline_interrupt(ptxrun_pipeline *pipeline);

// Of the last load, run or plan, even if that was a run that failed; they last until the next. The
// first has a line or more for each warning, and the second is the kernels' printf. Either may be
// "". A run that is like the one before it is not searched for unwritten pixels again.
const char *ptxrun_pipeline_warnings(const ptxrun_pipeline *pipeline);
const char *ptxrun_pipeline_printed(const ptxrun_pipeline *pipeline);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

// Reading files, and paths. "-" is standard input.
#pragma once

#include "base/budget.h"
#include "base/text.h"

// Reads the whole file into `contents`, whose arena must be set. Refuses one over the limit.
MUST_USE bool file_read(const char *path, Limit limit, Text *contents, Error *err);
// The same for text: the result is UTF-8 or ASCII-compatible, with no BOM and with LF line ends.
MUST_USE bool file_read_text(const char *path, Limit limit, Text *contents, Error *err);
// What file_read_text does to the bytes that it has read.
MUST_USE bool text_normalise(Text *contents, const char *path, Error *err);
// Appends what is left to read on `descriptor`. Gives 0 or an errno; EFBIG past `limit`.
MUST_USE int file_drain(int descriptor, size_t limit, Text *contents);

// The steps of file_read, for a reader that judges a file by its start before it takes the rest.
typedef struct {
    const char *path;
    int descriptor;
} File;

MUST_USE bool file_open(const char *path, File *file, Error *err);
// Reads until `contents` has `size` bytes, or the file ends.
MUST_USE bool file_read_start(const File *file, size_t size, Text *contents, Error *err);
// `exempt` bytes of the file do not count towards the limit.
MUST_USE bool file_read_rest(const File *file, Limit limit, size_t exempt, Text *contents,
                             Error *err);
// Reads what has come, up to `size` bytes; `*got` is 0 at the end. It stops waiting, as at the end,
// once the descriptor `stop` can be read.
MUST_USE bool file_read_some(const File *file, int stop, void *to, size_t size, size_t *got,
                             Error *err);
// Gives a pipe all the room that it may have, so that its ends wait for each other less often.
void pipe_enlarge(int descriptor);
// Also after a failure to open it.
void file_close(File *file);

bool file_exists(const char *path);
// Not so a broken link, or a file in a locked folder: those are there, and cannot be read.
bool file_is_missing(const char *path);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
// Both exist, and are one file by any names.
bool file_is_same(const char *a, const char *b);
// Makes the folder and its parents. On failure errno says why.
MUST_USE bool folder_make(const char *path, unsigned mode);
// The paths that match a shell pattern below `folder` (taken literally), in version order.
Strings folder_glob(Arena *arena, const char *folder, const char *pattern);

bool path_is_stream(const char *path);
// What to call an input in a message.
const char *path_shown(const char *path);
const char *path_name(const char *path);
const char *path_folder(Arena *arena, const char *path);
const char *path_join(Arena *arena, const char *folder, const char *name);
// Absolute and free of links; `path` itself when it does not exist.
const char *path_resolve(Arena *arena, const char *path);

// The variable's value; NULL when it is unset or empty.
const char *environment_get(const char *name);

// Waits for files to be saved. Editors often save by renaming, so the folders are watched, and what
// changed is told from the files themselves. It holds no pointers, so processes can share one.
#pragma once

#include "base/text.h"

#include <limits.h>

// Equal for as long as a file is untouched; all zeroes if there is none.
typedef struct {
    uint64_t device, inode, size;
    int64_t changed_ns;
} Stamp;

Stamp file_stamp(const char *path);
bool stamp_equal(Stamp a, Stamp b);

// A library's headers, each sought in several folders, come to thousands.
enum { MAX_WATCHED = 1 << 16, WATCHED_NAMES_SIZE = 1 << 23 };

typedef struct {
    size_t name; // where its path starts among the names
    Stamp stamp;
    int64_t missing_ns;  // since when it has been seen to be gone, or 0
    bool is_current;     // added since watcher_begin
    bool removal_counts; // another file may take its place
} Watched;

typedef struct {
    int events;
    int64_t round_ns;
    size_t count, names_size;
    size_t next; // files come in the same order each time, so the search for one starts here
    Watched files[MAX_WATCHED];
    char names[WATCHED_NAMES_SIZE];
} Watcher;

// It must be zeroed.
MUST_USE bool watcher_open(Watcher *watcher, Error *err);
// Call it before the files are read: any save from now on counts.
void watcher_begin(Watcher *watcher);
// Adds a file that was read since then, or that was looked for.
MUST_USE bool watcher_add(Watcher *watcher, const char *path, Error *err);
// The same, for one whose removal is a change too.
MUST_USE bool watcher_add_header(Watcher *watcher, const char *path, Error *err);
// Stops watching the files that were not added since watcher_begin.
void watcher_drop_rest(Watcher *watcher);
// Gives a file that has changed since watcher_begin.
const char *watcher_wait(Watcher *watcher);

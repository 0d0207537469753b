// Everything at any depth below a folder, with links followed.
#pragma once

#include "base/arena.h"

typedef enum {
    ENTRY_WANTED, // or a folder that cannot be listed, for the caller to fail on
    ENTRY_OTHER_FORMAT,
    ENTRY_HIDDEN,
    ENTRY_BROKEN_LINK,
    ENTRY_SPECIAL,  // a FIFO, a socket or a device
    ENTRY_REPEATED, // a folder that is listed under another name
    ENTRY_EXCLUDED,
} EntryKind;

typedef struct {
    EntryKind kind;
    const char *name; // the path from the folder; a subfolder that is not entered ends in a slash
} FolderEntry;

typedef VEC(FolderEntry) FolderEntries;

// Links can reach a folder by more paths than could ever be listed. Where one would be followed
// more often than this, each folder is listed only once.
enum { FOLDER_MAX_LINK_USES = 64 };

// Files are wanted if their names have one of the space-separated `endings`. Hidden folders and the
// `excluded` ones are not entered. The order is the same on every machine.
MUST_USE bool folder_list(Arena *arena, const char *folder, const char *endings,
                          const Strings *excluded, FolderEntries *entries, Error *err);

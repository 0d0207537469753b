#include "base/own_file.h"

#include "base/file.h"

#include <dlfcn.h>
#include <link.h>

const char *own_file(void) {
    static const char anchor = 0;
    Dl_info info;
    struct link_map *map = NULL;
    bool is_found = dladdr1(&anchor, &info, (void **)&map, RTLD_DL_LINKMAP);
    return is_found && map && *map->l_name ? map->l_name : OWN_PROGRAM;
}

const char *own_folder(Arena *arena) {
    return path_folder(arena, path_resolve(arena, own_file()));
}

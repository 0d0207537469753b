#include "cuda/driver/site.h"

#include "base/checked.h"
#include "cuda/driver/loader.h"
#include "engine/channel.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { MOST_FRAMES = 20, KEPT_FRAMES = 12, RECENT_CHAINS = 16, LARGEST_STACK = 64 << 20 };

static struct {
    pthread_mutex_t lock;
    Arena arena;
    Map by_frames;
    Strings texts;
} the_sites = {.lock = PTHREAD_MUTEX_INITIALIZER};

// The return addresses of one call, and where each lay on the stack.
typedef struct {
    const void *base;
    size_t count;
    void *frames[MOST_FRAMES];
    void *const *places[MOST_FRAMES];
    const char *site;
} Chain;

static _Thread_local struct {
    Chain chains[RECENT_CHAINS];
    size_t count;
} the_recent;

// These pass a call on, and are no place to send anyone.
static bool is_go_between(LoadedFile file) {
    static const char *const stems[] = {"libcuda", "libasan",   "libtsan",
                                        "libc.",   "libstdc++", "linux-vdso"};
    const char *name = file.name ? basename(file.name) : stems[0];
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (string_starts(name, stems[i]))
            return true;
    return false;
}

// A return address is after its call, and may be on the next line.
static const char *site_spell(Arena *arena, void *const *frames, size_t count) {
    while (count && is_go_between(loader_file_at(*frames)))
        frames++, count--;
    if (!count)
        return "";
    LoadedFile file = loader_file_at(*frames);
    char path[PATH_MAX];
    Text text = {.arena = arena};
    text_printf(&text, SITE_START "%s",
                realpath(*file.name ? file.name : "/proc/self/exe", path) ? path : "");
    for (size_t i = 0; i < MIN(count, KEPT_FRAMES) && loader_file_at(frames[i]).name == file.name;
         i++)
        text_printf(&text, SITE_FRAME "%jx", (uintmax_t)((uintptr_t)frames[i] - file.base - 1));
    text_puts(&text, SITE_END);
    return text_string(&text);
}

static const char *site_find(const void *key, size_t size) {
    size_t index;
    return map_get(&the_sites.by_frames, key, size, &index) ? the_sites.texts.items[index] : NULL;
}

// A site is kept under its text too, since deeper callers than it names may differ.
static const char *site_keep(const void *key, size_t size, const char *text) {
    Arena *arena = &the_sites.arena;
    void *kept = arena_alloc(arena, size);
    if (kept && VEC_PUSH(arena, &the_sites.texts, text))
        map_put(arena, &the_sites.by_frames, memcpy(kept, key, size), size,
                the_sites.texts.count - 1);
    return text;
}

static const char *site_of(void *const *frames, size_t count) {
    pthread_mutex_lock(&the_sites.lock);
    const char *site = site_find(frames, count * sizeof *frames);
    pthread_mutex_unlock(&the_sites.lock);
    if (site)
        return site;
    Arena scratch = {0};
    const char *text = site_spell(&scratch, frames, count);
    pthread_mutex_lock(&the_sites.lock);
    if (!(site = site_find(text, strlen(text) + 1)))
        site = site_keep(text, strlen(text) + 1, arena_strdup(&the_sites.arena, text));
    site_keep(frames, count * sizeof *frames, site);
    pthread_mutex_unlock(&the_sites.lock);
    arena_free(&scratch);
    return site;
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *data) {
    Chain *chain = data;
    uintptr_t frame = _Unwind_GetIP(context);
    if (!frame || chain->count == MOST_FRAMES)
        return _URC_END_OF_STACK;
    // NOLINTBEGIN(performance-no-int-to-ptr)
    chain->frames[chain->count] = (void *)frame;
    chain->places[chain->count++] = (void *const *)_Unwind_GetCFA(context) - 1;
    // NOLINTEND(performance-no-int-to-ptr)
    return _URC_NO_REASON;
}

// Each return address vouches for the place of the next. The first is that of the unwinder's own
// call, which is over. A machine that keeps them elsewhere finds no chain, and unwinds each time.
__attribute__((no_sanitize("address", "thread"))) static bool chain_stands(const Chain *chain) {
    for (size_t i = 1; i < chain->count; i++)
        if (*chain->places[i] != chain->frames[i])
            return false;
    return true;
}

// Unwinding takes as long as a launch does, so a loop's calls are known by their stacks instead.
const char *site_here(void) {
    const void *base = __builtin_frame_address(0);
    for (const Chain *chain = the_recent.chains; chain < the_recent.chains + RECENT_CHAINS; chain++)
        if (chain->base == base && chain_stands(chain))
            return chain->site;
    Chain chain = {.base = base};
    _Unwind_Backtrace(note_frame, &chain);
    chain.site = site_of(chain.frames, chain.count);
    the_recent.chains[the_recent.count++ % RECENT_CHAINS] = chain;
    return chain.site;
}

bool site_is_in_program(const char *site) {
    char path[PATH_MAX];
    return string_starts(site, SITE_START) && realpath("/proc/self/exe", path) &&
           string_starts(site += strlen(SITE_START), path) &&
           string_starts(site + strlen(path), SITE_FRAME);
}

const char *site_of_signal(uintptr_t instruction) {
    void *frames[MOST_FRAMES];
    size_t count = (size_t)backtrace(frames, MOST_FRAMES);
    for (size_t i = 0; i < count; i++)
        if ((uintptr_t)frames[i] == instruction)
            frames[i] = (char *)frames[i] + 1;
    return site_of(frames, count);
}

typedef struct {
    uintptr_t start, frame_end;
} FrameSearch;

static _Unwind_Reason_Code find_frame(struct _Unwind_Context *context, void *data) {
    FrameSearch *search = data;
    if (_Unwind_GetCFA(context) <= search->start)
        return _URC_NO_REASON;
    search->frame_end = _Unwind_GetCFA(context);
    return _URC_END_OF_STACK;
}

bool overruns_frame(uintptr_t start, size_t size) {
    FrameSearch search = {start, 0};
    if (start - (uintptr_t)__builtin_frame_address(0) < LARGEST_STACK)
        _Unwind_Backtrace(find_frame, &search);
    return search.frame_end && size > search.frame_end - start;
}

bool is_called_from(const char *function) {
    void *frames[MOST_FRAMES];
    Dl_info info;
    for (int i = backtrace(frames, MOST_FRAMES); i--;)
        if (dladdr((char *)frames[i] - 1, &info) && string_is(info.dli_sname, function))
            return true;
    return false;
}

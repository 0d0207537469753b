#include "report/case_log.h"

#include "base/checked.h"
#include "engine/worker.h"
#include "report/html.h"
#include "report/junit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Worst first.
typedef enum { KIND_ERROR, KIND_MISSING, KIND_SIZE, KIND_DIFFERENT, KIND_MATCH } Kind;

typedef struct {
    Kind kind;
    double rmse;
    size_t index;
} Rank;

// A part of the spool.
typedef struct {
    size_t offset, size;
} Span;

typedef struct {
    Rank rank;
    Span row, pictures, test_case;
} Entry;

// What the workers share, beside the spool.
typedef struct {
    size_t spooled;
    int problem; // an errno, once something could not be kept
    // The entries that have pictures, worst first, and the rank from which none can have any.
    size_t pictured[PAGE_MAX_PICTURED + 1], pictured_count, picture_bytes;
    Rank cutoff;
    Entry entries[];
} Index;

struct CaseLog {
    Record *suite;
    bool for_junit, for_html;
    size_t count;
    int spool;
    Index *index;
    pthread_mutex_t lock; // one process at a time adds, so each can have its own
};

static bool is_worse(Rank a, Rank b) {
    return a.kind != b.kind   ? a.kind < b.kind
           : a.rmse != b.rmse ? a.rmse > b.rmse
                              : a.index < b.index;
}

static int by_rank(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return is_worse(b->rank, a->rank) - is_worse(a->rank, b->rank);
}

static Rank rank_of(size_t index, const Record *test_case) {
    Kind kind = record_get(test_case, "error")             ? KIND_ERROR
                : record_get(test_case, "missing")         ? KIND_MISSING
                : !record_get_bool(test_case, "same_size") ? KIND_SIZE
                : record_get_bool(test_case, "match")      ? KIND_MATCH
                                                           : KIND_DIFFERENT;
    return (Rank){kind, kind < KIND_DIFFERENT ? 0 : record_get_number(test_case, "rmse"), index};
}

static bool fail_keeping(int problem, Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "cannot keep the results for " SETTING("report") " or " SETTING(
                    "junit") ": %s" REMEDY "free some memory, or check ulimit -f",
                strerror(problem));
}

bool case_log_open(Record *suite, size_t count, bool for_junit, bool for_html, CaseLog **log,
                   Error *err) {
    CaseLog *own = suite ? arena_alloc(suite->arena, sizeof *own) : NULL;
    Index *index = worker_share(size_add(sizeof *index, size_mul(count, sizeof(Entry))));
    if (!own || !index)
        return FAIL_MEMORY(err);
    index->cutoff = (Rank){KIND_MATCH, 0, SIZE_MAX};
    *own = (CaseLog){suite,
                     for_junit,
                     for_html,
                     count,
                     memfd_create("cases", MFD_CLOEXEC),
                     index,
                     PTHREAD_MUTEX_INITIALIZER};
    if (own->spool < 0)
        return fail_keeping(errno, err);
    *log = own;
    return true;
}

void case_log_close(CaseLog **log) {
    if (*log)
        close((*log)->spool);
    *log = NULL;
}

static Span spool_write(CaseLog *log, const Text *text) {
    Span span = {log->index->spooled, text->length};
    log->index->spooled += span.size;
    for (size_t done = 0; done < span.size && !log->index->problem;) {
        ssize_t wrote =
            pwrite(log->spool, text->data + done, span.size - done, (off_t)(span.offset + done));
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            log->index->problem = errno;
    }
    return span;
}

static void spool_read(CaseLog *log, Span span, Text *text) {
    char *end = text_reserve(text, span.size);
    if (end && pread(log->spool, end, span.size, (off_t)span.offset) == (ssize_t)span.size)
        text->data[text->length += span.size] = '\0';
    else if (!log->index->problem)
        log->index->problem = end ? EIO : ENOMEM;
}

// Whatever order they come in, those left are the longest run of the worst that fits.
static void keep_pictures(CaseLog *log, Entry *entry, const Text *pictures) {
    Index *x = log->index;
    entry->pictures = spool_write(log, pictures);
    x->picture_bytes += entry->pictures.size;
    size_t at = MIN(x->pictured_count, PAGE_MAX_PICTURED);
    x->pictured_count = at + 1;
    for (; at && is_worse(entry->rank, x->entries[x->pictured[at - 1]].rank); at--)
        x->pictured[at] = x->pictured[at - 1];
    x->pictured[at] = entry->rank.index;
    while (x->pictured_count > PAGE_MAX_PICTURED ||
           (x->pictured_count && x->picture_bytes > PAGE_PICTURE_BYTES)) {
        Entry *least = &x->entries[x->pictured[--x->pictured_count]];
        fallocate(log->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)least->pictures.offset, (off_t)least->pictures.size);
        x->picture_bytes -= least->pictures.size;
        x->cutoff = least->rank;
        least->pictures.size = 0;
    }
}

static bool wants_pictures(CaseLog *log, Rank rank) {
    bool is_identical = rank.kind == KIND_MATCH && rank.rmse == 0;
    if (!log->for_html || rank.kind < KIND_SIZE || (is_identical && log->count > 1))
        return false;
    pthread_mutex_lock(&log->lock);
    bool has_room = is_worse(rank, log->index->cutoff);
    pthread_mutex_unlock(&log->lock);
    return has_room;
}

void case_log_add(CaseLog *log, Arena *arena, size_t index, const char *name,
                  const Record *comparison, const Error *err) {
    if (!log)
        return;
    Arena scratch = arena_beside(arena);
    Record *one = record_new(&scratch, log->suite->spell);
    record_string(record_aside(one), "name", name);
    if (err->status == STATUS_OK) {
        record_include(one, comparison);
    } else {
        record_message(one, "error", err->message);
        record_message(one, "remedy", err->remedy);
    }
    Text row = {.arena = &scratch}, pictures = row, test_case = row;
    Rank rank = rank_of(index, one);
    if (log->for_html)
        html_put_row(&row, one);
    if (log->for_junit)
        junit_put_case(&test_case, log->suite, one);
    bool ok =
        !record_get(one, "a") || !wants_pictures(log, rank) || html_put_pictures(&pictures, one);

    pthread_mutex_lock(&log->lock);
    if (!ok || scratch.exhausted)
        log->index->problem = ENOMEM;
    Entry *entry = &log->index->entries[index];
    entry->rank = rank;
    entry->row = spool_write(log, &row);
    entry->test_case = spool_write(log, &test_case);
    // A file is added again if its worker died before it was counted as done.
    if (pictures.length && !entry->pictures.size && is_worse(rank, log->index->cutoff))
        keep_pictures(log, entry, &pictures);
    pthread_mutex_unlock(&log->lock);
    arena_free(&scratch);
}

static void compose_junit(CaseLog *log, Text *xml) {
    junit_open(xml, log->suite);
    for (size_t i = 0; i < log->count; i++)
        spool_read(log, log->index->entries[i].test_case, xml);
    junit_close(xml);
}

// It sorts the entries, which are no longer in the files' order after it.
static void compose_page(CaseLog *log, Text *html) {
    Entry *entries = log->index->entries;
    qsort(entries, log->count, sizeof *entries, by_rank);
    html_open(html, log->suite);
    for (size_t i = 0; i < MIN(log->count, PAGE_MAX_ROWS); i++) {
        spool_read(log, entries[i].row, html);
        spool_read(log, entries[i].pictures, html);
    }
    html_close(html);
}

bool case_log_compose(CaseLog *log, const Notes *notes, Text *junit, Text *html, Error *err) {
    size_t failed = 0, different = 0;
    for (size_t i = 0; i < log->count; i++) {
        Kind kind = log->index->entries[i].rank.kind;
        failed += kind == KIND_ERROR;
        different += kind != KIND_ERROR && kind != KIND_MATCH;
    }
    record_count(log->suite, "files", log->count);
    record_count(log->suite, "different", different);
    record_count(log->suite, "failed", failed);
    Record *warnings = record_array(log->suite, "warnings");
    VEC_EACH (note, &notes->list)
        if (note->level == NOTE_WARNING)
            record_message(warnings, NULL, note->text);
    if (log->for_junit)
        compose_junit(log, junit);
    if (log->for_html)
        compose_page(log, html);
    return log->index->problem ? fail_keeping(log->index->problem, err)
                               : arena_check(log->suite->arena, err);
}

#include "cli/findings.h"

#include "base/checked.h"
#include "cli/junit.h"
#include "cli/page.h"
#include "cli/worker.h"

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

struct Findings {
    Cli *cli;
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

static Rank rank_of(size_t index, const Verdict *verdict, const Error *err) {
    if (err->status != STATUS_OK)
        return (Rank){KIND_ERROR, 0, index};
    const Comparison *c = &verdict->comparison;
    Kind kind = verdict->missing ? KIND_MISSING
                : !c->same_size  ? KIND_SIZE
                : c->match       ? KIND_MATCH
                                 : KIND_DIFFERENT;
    return (Rank){kind, c->rmse, index};
}

static bool fail_keeping(int problem, Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "cannot keep the results for --report or --junit: %s" REMEDY
                "free some memory, or check ulimit -f",
                strerror(problem));
}

bool findings_open(Cli *cli, size_t count, Findings **findings, Error *err) {
    *findings = NULL;
    if ((!cli->report && !cli->junit) || cli->explain)
        return true;
    Findings *f = arena_alloc(&cli->arena, sizeof *f);
    Index *index = worker_share(size_add(sizeof *index, size_mul(count, sizeof(Entry))));
    if (!f || !index)
        return FAIL_MEMORY(err);
    index->cutoff = (Rank){KIND_MATCH, 0, SIZE_MAX};
    *f = (Findings){cli, count, memfd_create("findings", MFD_CLOEXEC), index,
                    PTHREAD_MUTEX_INITIALIZER};
    if (f->spool < 0)
        return fail_keeping(errno, err);
    *findings = f;
    return true;
}

void findings_close(Findings **findings) {
    if (*findings)
        close((*findings)->spool);
    *findings = NULL;
}

static Span spool_write(Findings *f, const Text *text) {
    Span span = {f->index->spooled, text->length};
    f->index->spooled += span.size;
    for (size_t done = 0; done < span.size && !f->index->problem;) {
        ssize_t wrote =
            pwrite(f->spool, text->data + done, span.size - done, (off_t)(span.offset + done));
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            f->index->problem = errno;
    }
    return span;
}

static void spool_read(Findings *f, Span span, Text *text) {
    char *end = text_reserve(text, span.size);
    if (end && pread(f->spool, end, span.size, (off_t)span.offset) == (ssize_t)span.size)
        text->data[text->length += span.size] = '\0';
    else if (!f->index->problem)
        f->index->problem = end ? EIO : ENOMEM;
}

// Whatever order they come in, those left are the longest run of the worst that fits.
static void keep_pictures(Findings *f, Entry *entry, const Text *pictures) {
    Index *x = f->index;
    entry->pictures = spool_write(f, pictures);
    x->picture_bytes += entry->pictures.size;
    size_t at = MIN(x->pictured_count, PAGE_MAX_PICTURED);
    x->pictured_count = at + 1;
    for (; at && is_worse(entry->rank, x->entries[x->pictured[at - 1]].rank); at--)
        x->pictured[at] = x->pictured[at - 1];
    x->pictured[at] = entry->rank.index;
    while (x->pictured_count > PAGE_MAX_PICTURED ||
           (x->pictured_count && x->picture_bytes > PAGE_PICTURE_BYTES)) {
        Entry *least = &x->entries[x->pictured[--x->pictured_count]];
        fallocate(f->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)least->pictures.offset, (off_t)least->pictures.size);
        x->picture_bytes -= least->pictures.size;
        x->cutoff = least->rank;
        least->pictures.size = 0;
    }
}

static bool wants_pictures(Findings *f, Rank rank) {
    bool is_identical = rank.kind == KIND_MATCH && rank.rmse == 0;
    if (!f->cli->report || rank.kind < KIND_SIZE || (is_identical && f->count > 1))
        return false;
    pthread_mutex_lock(&f->lock);
    bool has_room = is_worse(rank, f->index->cutoff);
    pthread_mutex_unlock(&f->lock);
    return has_room;
}

void findings_add(Findings *f, size_t index, const char *name, const Verdict *verdict,
                  const Error *err) {
    if (!f)
        return;
    Arena scratch = {0};
    Text row = {.arena = &scratch}, pictures = row, test_case = row;
    Rank rank = rank_of(index, verdict, err);
    if (f->cli->report)
        page_put_row(&row, name, verdict, err);
    if (f->cli->junit)
        junit_put_case(&test_case, f->cli, name, verdict, err);
    bool ok = !wants_pictures(f, rank) || page_put_pictures(&pictures, verdict);

    pthread_mutex_lock(&f->lock);
    if (!ok || scratch.exhausted)
        f->index->problem = ENOMEM;
    Entry *entry = &f->index->entries[index];
    entry->rank = rank;
    entry->row = spool_write(f, &row);
    entry->test_case = spool_write(f, &test_case);
    // A file is added again if its worker died before it was counted as done.
    if (pictures.length && !entry->pictures.size && is_worse(rank, f->index->cutoff))
        keep_pictures(f, entry, &pictures);
    pthread_mutex_unlock(&f->lock);
    arena_free(&scratch);
}

static void compose_junit(Findings *f, Totals totals, Text *xml) {
    junit_open(xml, f->cli, totals);
    for (size_t i = 0; i < f->count; i++)
        spool_read(f, f->index->entries[i].test_case, xml);
    junit_close(xml);
}

// It sorts the entries, which are no longer in the files' order after it.
static void compose_page(Findings *f, Totals totals, Text *html) {
    Entry *entries = f->index->entries;
    qsort(entries, f->count, sizeof *entries, by_rank);
    page_open(html, f->cli, totals);
    for (size_t i = 0; i < MIN(f->count, PAGE_MAX_ROWS); i++) {
        spool_read(f, entries[i].row, html);
        spool_read(f, entries[i].pictures, html);
    }
    page_close(html);
}

bool findings_stage(Findings *f, Outputs *outputs, Error *err) {
    if (!f)
        return true;
    Cli *cli = f->cli;
    Totals totals = {.files = f->count};
    for (size_t i = 0; i < f->count; i++) {
        Kind kind = f->index->entries[i].rank.kind;
        totals.failed += kind == KIND_ERROR;
        totals.different += kind != KIND_ERROR && kind != KIND_MATCH;
    }
    Text xml = {.arena = &cli->arena}, html = xml;
    if (cli->junit)
        compose_junit(f, totals, &xml);
    if (cli->report)
        compose_page(f, totals, &html);
    if (f->index->problem)
        return fail_keeping(f->index->problem, err);
    return arena_check(&cli->arena, err) &&
           (!cli->junit || files_stage(cli, outputs, cli->junit, text_bytes(&xml), err)) &&
           (!cli->report || files_stage(cli, outputs, cli->report, text_bytes(&html), err));
}

bool findings_stage_one(Cli *cli, const Verdict *verdict, Outputs *outputs, Error *err) {
    Findings *f = NULL;
    if (!cli->subject && !findings_open(cli, 1, &f, err))
        return false;
    findings_add(f, 0, verdict->name_b, verdict, err);
    bool ok = findings_stage(f, outputs, err);
    findings_close(&f);
    return ok;
}

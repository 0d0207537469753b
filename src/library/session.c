#include "library/session.h"

#include "cli/options.h"
#include "cli/parse.h"

#include <string.h>

const char *ptxrun_version(void) {
    return PTXRUN_VERSION;
}

void session_start(Session *session) {
    session->budget = (Budget){0};
    cli_start(&session->cli, &session->job, &session->budget);
}

static void add_words(Session *session, const char *const *words) {
    Arena *arena = &session->job.arena;
    for (; words && *words; words++)
        VEC_ADD(arena, &session->cli.words, arena_strdup(arena, *words));
}

bool session_parse(Session *session, const char *const *first, const char *const *words,
                   bool (*admits)(const Option *option), Error *err) {
    Cli *cli = &session->cli;
    add_words(session, first);
    add_words(session, words);
    cli->admits = admits;
    return arena_check(&session->job.arena, err) && cli_parse(cli, err);
}

ptxrun_status session_end(Session *session, Error *err, const ptxrun_error **error) {
    error_check_memory(&session->budget, err);
    if (err->status != STATUS_OK)
        job_discard(&session->job);
    job_free(&session->job);
    return error_publish(err, error);
}

const char *warnings_of(Arena *arena, const Notes *notes) {
    Text text = {.arena = arena};
    VEC_EACH (note, &notes->list)
        if (note->level == NOTE_WARNING || note->level == NOTE_COMPILER)
            text_printf(&text, "%s\n", settings_spell(arena, note->text, option_spell));
    return text_string(&text);
}

locale_t locale_enter(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

void locale_leave(locale_t earlier) {
    if (earlier)
        freelocale(uselocale(earlier));
}

void error_check_memory(const Budget *budget, Error *err) {
    if (!budget->is_short || (err->status == STATUS_SYSTEM && strstr(err->message, "memory")))
        return;
    error_clear(err);
    (void)FAIL_MEMORY(err);
}

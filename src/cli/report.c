#include "cli/report.h"

#include "base/checked.h"
#include "base/file.h"
#include "base/output.h"
#include "cli/preview.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_COLUMNS = 12 };

const char *report_clean(Arena *arena, const char *text, bool keep_lines) {
    Text clean = {.arena = arena};
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        uint8_t first = (uint8_t)text[0];
        length = utf8_length(text, left);
        bool is_control =
            first < ' ' || first == 0x7f || (first == 0xc2 && (uint8_t)text[1] < 0xa0);
        if (length && (!is_control || (keep_lines && (first == '\n' || first == '\t')))) {
            text_append(&clean, text, length);
        } else {
            text_printf(&clean, "\\x%02x", first);
            length = 1;
        }
    }
    return text_string(&clean);
}

void report_table(Text *out, const char *indent, const Strings *cells, size_t columns) {
    size_t widths[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < cells->count; i++)
        widths[i % columns] = MAX(widths[i % columns], strlen(cells->items[i]));
    for (size_t i = 0; i < cells->count; i++) {
        size_t column = i % columns;
        bool last = column + 1 == columns;
        text_printf(out, "%s%-*s%s", column ? "  " : indent, last ? 0 : (int)widths[column],
                    report_clean(out->arena, cells->items[i], false), last ? "\n" : "");
    }
}

bool report_is_terminal(FILE *stream) {
    return isatty(fileno(stream)) && !string_is(environment_get("TERM"), "dumb");
}

static const char *colour(const char *code) {
    return report_is_terminal(stderr) && !environment_get("NO_COLOR") ? code : "";
}

static const char *about_subject(const Cli *cli, Arena *arena, const char *text) {
    return !cli->subject || string_starts(text, cli->subject)
               ? text
               : arena_printf(arena, "%s: %s", cli->subject, text);
}

void report_notes(Cli *cli) {
    for (; cli->notes_shown < cli->notes.list.count; cli->notes_shown++) {
        const Note *note = &cli->notes.list.items[cli->notes_shown];
        if (note->level == NOTE_VERBOSE ? !cli->verbose : cli->quiet)
            continue;
        const char *text = report_clean(&cli->arena, about_subject(cli, &cli->arena, note->text),
                                        note->level == NOTE_COMPILER);
        if (note->level == NOTE_WARNING)
            fprintf(stderr, "ptxrun: %swarning:%s %s\n", colour("\033[1;33m"), colour("\033[0m"),
                    text);
        else
            fprintf(stderr, "%s%s\n", note->level == NOTE_COMPILER ? "" : "ptxrun: ", text);
    }
}

static void print_error(const Cli *cli, const Error *err) {
    Arena scratch = {0};
    if (err->detail[0])
        fprintf(stderr, "%s\n", report_clean(&scratch, err->detail, true));
    const char *message = report_clean(&scratch, about_subject(cli, &scratch, err->message), false);
    fprintf(stderr, "%sptxrun:%s %s\n", colour("\033[1;31m"), colour("\033[0m"),
            *message ? message : "out of memory");
    if (err->remedy[0])
        fprintf(stderr, "  %s\n", report_clean(&scratch, err->remedy, false));
    arena_free(&scratch);
}

static void compose_json(const Cli *cli, const Error *err, Status status, Json *json) {
    json_open_object(json, NULL);
    json_string(json, "command", cli->command ? cli->command->name : NULL);
    json_bool(json, "ok", status == STATUS_OK);
    json_uint(json, "exit_code", status);
    if (cli->json.text.length)
        json_literal(json, NULL, text_string(&cli->json.text));
    json_open_array(json, "warnings");
    VEC_EACH (note, &cli->notes.list)
        if (note->level != NOTE_VERBOSE)
            json_string(json, NULL, note->text);
    json_close_array(json);
    if (err->status != STATUS_OK) {
        json_open_object(json, "error");
        json_string(json, "message", err->message);
        json_string(json, "remedy", err->remedy[0] ? err->remedy : NULL);
        json_string(json, "detail", err->detail[0] ? err->detail : NULL);
        json_close_object(json);
    }
    json_close_object(json);
    text_putc(&json->text, '\n');
}

Status report_finish(Cli *cli, const Error *err) {
    Status status = err->status != STATUS_OK ? err->status : cli->status;
    Arena scratch = {0};
    Json json = {.text = {.arena = &scratch}};
    bool as_json = cli->as_json && !cli->help;
    if (as_json)
        compose_json(cli, err, status, &json);
    report_notes(cli);
    FILE *terminal = cli->picture.length ? preview_stream(cli) : NULL;
    if (terminal) {
        fwrite(cli->picture.data, 1, cli->picture.length, terminal);
        fflush(terminal);
    }
    Text words = cli->out;
    if (cli->subject && words.length) {
        words = (Text){.arena = &scratch};
        text_printf(&words,
                    strchr(cli->out.data, '\n') == cli->out.data + cli->out.length - 1 ? "%s: "
                                                                                       : "%s:\n",
                    report_clean(&scratch, cli->subject, false));
        text_append(&words, cli->out.data, cli->out.length);
    }
    Error problem = {0};
    bool written = arena_check(&scratch, &problem) && arena_check(&cli->arena, &problem) &&
                   output_write(&scratch, "-", text_bytes(as_json ? &json.text : &words), &problem);
    if (err->status != STATUS_OK || !written)
        print_error(cli, err->status != STATUS_OK ? err : &problem);
    arena_free(&scratch);
    return written || err->status != STATUS_OK ? status : problem.status;
}

#include "cli/parse.h"

#include "base/file.h"
#include "cli/options.h"
#include "cli/print.h"

#include <string.h>

typedef struct {
    Cli *cli;
    Stage *defaults_of; // the stage whose comment is being read, or NULL
    bool options_ended;
    size_t depth, size; // of the argument files
} Reader;

// As a shell does, without expanding anything: quotes, backslashes, and # comments.
static bool split_words(Arena *arena, const char *at, Strings *words, Error *err) {
    while (*at) {
        if (char_is_space(*at) || *at == '#' || string_starts(at, "\\\n")) {
            at = *at == '#' ? strchrnul(at, '\n') : at + 1;
            continue;
        }
        Text word = {.arena = arena};
        char quote = 0;
        for (; *at && (quote || !char_is_space(*at)); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? 0 : *at);
                continue;
            }
            bool escapes =
                *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1])));
            at += escapes;
            if (!escapes || *at != '\n')
                text_putc(&word, *at);
        }
        if (quote)
            return FAIL(err, STATUS_USAGE,
                        "a %c is never closed" REMEDY "close it, or put a backslash before it",
                        quote);
        VEC_ADD(arena, words, text_string(&word));
    }
    return arena_check(arena, err);
}

static bool option_is_called(const Option *option, const char *name) {
    return string_is(option->name, name) || string_is(option->alias, name);
}

static bool fail_json_of_exec(Error *err) {
    return FAIL(err, STATUS_USAGE,
                "--json is not an option of exec, where standard output is the program's" REMEDY
                "--log FILE writes JSON; the program's own options go after --");
}

static bool fail_unknown_option(const Cli *cli, const char *name, Error *err) {
    const char *command = cli->command->name, *nearest = NULL;
    size_t least = 3;
    if (cli->command->bit == COMMAND_EXEC && string_is(name, "--json"))
        return fail_json_of_exec(err);
    for (const Option *option = options; option < options + option_count; option++) {
        if (option_is_called(option, name))
            return FAIL(err, STATUS_USAGE, "%s is not an option of %s" REMEDY "usage: ptxrun %s %s",
                        name, command, command, cli->command->usage);
        size_t distance = string_distance(name, option->name);
        if (option->commands & cli->command->bit && distance < least && strlen(option->name) > 2) {
            least = distance;
            nearest = option->name;
        }
    }
    if (nearest)
        return FAIL(err, STATUS_USAGE, "there is no option %s" REMEDY "did you mean %s?", name,
                    nearest);
    return FAIL(err, STATUS_USAGE,
                "there is no option %s" REMEDY "see 'ptxrun %s --help'; %s after --", name, command,
                cli->command->bit == COMMAND_EXEC ? "the program's own options go"
                                                  : "a file whose name starts with a dash goes");
}

static OptionTarget target_of(Cli *cli, Stage *stage, bool is_default) {
    return (OptionTarget){cli, &cli->job->arena, &cli->job->request, stage, is_default};
}

// Moves `*index` past the option's value, if that is the next word.
static bool read_option(Reader *r, const Strings *words, size_t *index, Error *err) {
    Cli *cli = r->cli;
    const char *word = words->items[*index];
    size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const char *name = arena_strndup(&cli->job->arena, word, length),
               *value = word[length] ? word + length + (word[1] == '-') : NULL;
    unsigned command = r->defaults_of ? COMMAND_RUN : cli->command->bit;
    const Option *option = options;
    while (option < options + option_count &&
           !(option->commands & command && option_is_called(option, name)))
        option++;
    if (option == options + option_count)
        return fail_unknown_option(cli, word[1] == '-' || !value ? name : word, err);
    if (r->defaults_of && option->group != GROUP_LAUNCH && option->group != GROUP_ARGUMENTS)
        return FAIL(
            err, STATUS_USAGE,
            "%s cannot be a default" REMEDY
            "a comment takes launch, argument and sampler options; give this on the command line",
            name);
    if (cli->admits && !cli->admits(option))
        return FAIL(err, STATUS_USAGE,
                    "%s is an option of the command, and not of the library" REMEDY
                    "leave it out, or run the ptxrun command",
                    name);
    if (!option->value && value)
        return FAIL(err, STATUS_USAGE,
                    "%s takes no value, and is given '%s'" REMEDY "write %s alone", name, value,
                    name);
    if (option->value && !value) {
        if (++*index == words->count)
            return FAIL(err, STATUS_USAGE, "%s needs a value" REMEDY "write %s %s", name, name,
                        option->value);
        value = words->items[*index];
    }
    Stage *stage =
        r->defaults_of
            ? r->defaults_of
            : &cli->job->request.chain.stages.items[cli->job->request.chain.stages.count - 1];
    return option->apply(option, target_of(cli, stage, r->defaults_of), value, err);
}

static bool read_command(Cli *cli, const char *word, Error *err) {
    Request *request = &cli->job->request;
    const Command *nearest = &commands[0];
    for (size_t i = 0; i < command_count; i++)
        if (string_distance(word, commands[i].name) < string_distance(word, nearest->name))
            nearest = &commands[i];
    if (string_is(word, nearest->name))
        cli->command = nearest;
    else if (string_in(word, "help --help -h"))
        cli->help = true;
    else if (string_is(word, "--version"))
        cli->version = true;
    else if (string_in(word, "--json -q --quiet -v --verbose"))
        *(word[2] == 'j'      ? &request->as_json
          : strchr(word, 'q') ? &request->quiet
                              : &request->verbose) = true;
    else if (string_distance(word, nearest->name) <= 2)
        return FAIL(err, STATUS_USAGE, "there is no command '%s'" REMEDY "did you mean '%s'?", word,
                    nearest->name);
    else
        return FAIL(
            err, STATUS_USAGE,
            "there is no command '%s'" REMEDY
            "a command comes first, as in 'ptxrun run KERNEL IN -o OUT'; see 'ptxrun --help'",
            word);
    return true;
}

static bool read_operand(Reader *r, const char *word, Error *err) {
    r->cli->trailing += r->options_ended;
    return VEC_PUSH(&r->cli->job->arena, &r->cli->operands, word) || FAIL_MEMORY(err);
}

static bool read_words(Reader *r, const Strings *words, Error *err);

static bool read_file(Reader *r, const char *path, Error *err) {
    Text text = {.arena = &r->cli->job->arena};
    Strings words = {0};
    if (r->depth >= limit_get(r->cli->job->arena.budget, LIMIT_NESTING))
        return FAIL(err, STATUS_USAGE,
                    "argument files nest more than %zu deep" REMEDY
                    "look for one that names itself, or put --limit nesting=N before the first",
                    limit_get(r->cli->job->arena.budget, LIMIT_NESTING));
    if (r->cli->argument_files.count >= limit_get(r->cli->job->arena.budget, LIMIT_FILES))
        return limit_fail(r->cli->job->arena.budget, LIMIT_FILES, err, "the argument files are");
    VEC_ADD(text.arena, &r->cli->argument_files, path);
    if (!file_read_text(path, LIMIT_SOURCE, &text, err))
        return false;
    // A file that names itself is read many times.
    if ((r->size += text.length) > limit_get(r->cli->job->arena.budget, LIMIT_SOURCE))
        return limit_fail(r->cli->job->arena.budget, LIMIT_SOURCE, err,
                          "the argument files together are");
    r->depth++;
    bool ok =
        split_words(text.arena, text_string(&text), &words, err) && read_words(r, &words, err);
    if (--r->depth == 0 && !ok)
        error_prefix(err, path);
    return ok;
}

static bool read_words(Reader *r, const Strings *words, Error *err) {
    Cli *cli = r->cli;
    bool ok = true;
    for (size_t i = 0; ok && i < words->count; i++) {
        const char *word = words->items[i];
        bool is_option = word[0] == '-' && word[1] && !r->options_ended;
        if (r->defaults_of && (!is_option || string_is(word, "--")))
            ok = FAIL(err, STATUS_USAGE,
                      "'%s' is not an option" REMEDY
                      "a comment holds options alone, as in --block 16,16 --arg sigma=2",
                      word);
        else if (word[0] == '@' && word[1] && !r->options_ended)
            ok = read_file(r, word + 1, err);
        else if (!cli->command)
            ok = read_command(cli, word, err);
        else if (is_option && string_is(word, "--"))
            r->options_ended = true;
        else if (is_option)
            ok = read_option(r, words, &i, err);
        else
            ok = read_operand(r, word, err);
    }
    return ok;
}

bool cli_parse(Cli *cli, Error *err) {
    Job *job = cli->job;
    job->arena.budget->limits = (Limits){{0}};
    bool ok = (VEC_PUSH(&job->arena, &job->request.chain.stages, (Stage){0}) || FAIL_MEMORY(err)) &&
              read_words(&(Reader){.cli = cli}, &cli->words, err);
    job->request.command = cli->command ? cli->command->name : NULL;
    // The error is wanted as JSON even if the flag comes after it, unless that is a program's.
    job->request.as_json |= !ok && !string_is(job->request.command, "exec") &&
                            string_index("--json", cli->words.items, cli->words.count) >= 0;
    return ok;
}

bool cli_take_operands(Cli *cli, Error *err) {
    const Command *command = cli->command;
    if (!command)
        return FAIL(err, STATUS_USAGE,
                    "a command is needed" REMEDY
                    "see 'ptxrun --help', or try: ptxrun copy in.png out.png");
    if (command->bit == COMMAND_EXEC && cli->job->request.as_json)
        return fail_json_of_exec(err);
    size_t most = cli->array ? 0 : command->most;
    if (cli->operands.count > most)
        return FAIL(err, STATUS_USAGE, "%s does not expect '%s'" REMEDY "usage: ptxrun %s %s",
                    command->name, cli->operands.items[most], command->name, command->usage);
    if (cli->operands.count < command->least)
        return FAIL(err, STATUS_USAGE, "%s needs more arguments" REMEDY "usage: ptxrun %s %s",
                    command->name, command->name, command->usage);
    return !command->take || command->take(cli, err);
}

// The same command line, for another job.
static Cli cli_of(Job *job) {
    const Cli *first = job->front->context;
    return (Cli){.job = job, .command = first->command, .words = first->words};
}

static bool read_defaults(Job *job, Stage *stage, Error *err) {
    const Signature *signature = &stage->signature;
    Cli cli = cli_of(job);
    Strings words = {0};
    if (!signature->defaults ||
        (split_words(&job->arena, signature->defaults, &words, err) &&
         read_words(&(Reader){.cli = &cli, .defaults_of = stage}, &words, err)))
        return true;
    error_prefix(err, arena_printf(&job->arena, "%s: the '// ptxrun:' comment of '%s'",
                                   signature->program->name, signature->kernel.name.name));
    return false;
}

static bool apply(Job *job, Stage *stage, const char *name, const char *value, Error *err) {
    Cli cli = cli_of(job);
    const char *flag = option_spell(&job->arena, name, NULL);
    for (const Option *option = options; option < options + option_count; option++)
        if (option_is_called(option, flag))
            return option->apply(option, target_of(&cli, stage, false), value, err);
    return fail_unknown_option(&cli, flag, err);
}

static bool reread(Job *job, Strings *files, Error *err) {
    Cli cli = cli_of(job);
    const Command *command = cli.command;
    cli.command = NULL;
    bool ok = cli_parse(&cli, err);
    cli.command = command;
    *files = cli.argument_files;
    return ok && cli_take_operands(&cli, err);
}

static bool read_case(Job *job, const char *path, Error *err) {
    const char *words[] = {"run", arena_printf(&job->arena, "@%s", path)};
    Cli cli = {.job = job, .words = {words, COUNT_OF(words), 0}};
    return cli_parse(&cli, err) && cli_take_operands(&cli, err) &&
           (!cli.help ||
            FAIL(err, STATUS_USAGE, "a case cannot ask for help" REMEDY "leave out --help and -h"));
}

void cli_start(Cli *cli, Job *job, Budget *budget) {
    *cli = (Cli){.job = job,
                 .front = {.context = cli,
                           .spell = option_spell,
                           .read_defaults = read_defaults,
                           .apply = apply,
                           .reread = reread,
                           .read_case = read_case,
                           .tell = print_notes,
                           .deliver = print_result,
                           .show_progress = print_progress,
                           .diagnose = print_diagnostic}};
    job_init(job, &cli->front, budget);
}

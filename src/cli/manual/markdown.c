#include "cli/manual/manual.h"

static const char *prose(Arena *arena, const char *text) {
    return manual_escape(arena, text, "\\|*<[`", "\\");
}

static void put_command(Text *out, const Command *command) {
    text_printf(out, "\n### %s\n\n```text\nptxrun %s %s\n```\n\n%s\n\n", command->name,
                command->name, command->usage, prose(out->arena, command->description));
    Strings examples = string_split(out->arena, command->examples, '\n');
    VEC_EACH (example, &examples)
        if (**example)
            text_printf(out, "  %s\n", *example);
}

static void put_group(Text *out, OptionGroup group) {
    Arena *arena = out->arena;
    text_printf(out, "\n### %s\n\n| Option | Meaning | For |\n|---|---|---|\n",
                help_heading(group));
    for (const Option *option = options; option < options + option_count; option++)
        if (option->group == group)
            text_printf(out, "| `%s` | %s | %s |\n",
                        manual_escape(arena, help_spelling(arena, option), "|", "\\"),
                        prose(arena, option->help), manual_commands(arena, option));
}

void markdown_write(Text *out) {
    text_puts(out, "## Commands\n");
    for (size_t i = 0; i < command_count; i++)
        put_command(out, &commands[i]);
    text_puts(out, "\n## Options\n");
    for (OptionGroup group = 0; group < GROUP_COUNT; group++)
        put_group(out, group);
}

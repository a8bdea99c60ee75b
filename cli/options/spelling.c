#include "options/spelling.h"

#include <string.h>

#include "options/arguments.h"
#include "options/settings.h"

/// The option whose name, with an underscore in it, is the word that `text` starts with; or NULL.
static const cli_option *option_at(const char *text) {
    const cli_options *options = cli_parsed_options();
    for (const cli_option *o = options->all; o < options->all + options->count; o++) {
        const size_t length = strlen(o->field.name);
        if (!strchr(o->field.name, '_') || strncmp(text, o->field.name, length) != 0)
            continue;
        const char *after = text + length + (text[length] && strchr(",.;", text[length]));
        if (*after == ' ' || *after == '\0')
            return o;
    }
    return NULL;
}

static void spell(const char *text, char *out, size_t room) {
    size_t used = 0;
    for (const char *c = text; *c && used + 1 < room;) {
        const cli_option *option = c == text || c[-1] == ' ' ? option_at(c) : NULL;
        if (option && used + strlen(option->name) + 2 < room) {
            used += (size_t)snprintf(out + used, room - used, "--%s", option->name);
            c += strlen(option->field.name);
        } else {
            out[used++] = *c++;
        }
    }
    out[used] = '\0';
}

weyl_status cli_spell_notes(weyl_notes *notes, weyl_scratch *keep, weyl_error *error) {
    for (int64_t i = 0; !cli_settings.json && i < notes->count; i++) {
        const size_t room = 2 * strlen(notes->text[i]) + 1;
        char *spelled = NULL;
        WEYL_ALLOC(spelled, keep, (int64_t)room, 1, error);
        spell(notes->text[i], spelled, room);
        notes->text[i] = spelled;
    }
    return WEYL_OK;
}

void cli_spell_error(weyl_error *error) {
    const weyl_error given = *error;
    spell(given.message, error->message, sizeof error->message);
}

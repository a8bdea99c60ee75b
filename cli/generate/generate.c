// Prints the man page or the bash completion, from the commands' own tables. The build runs it.
#include <stdlib.h>
#include <string.h>

#include "options/command.h"

static void each_option(const cli_command *command, void (*print)(const cli_option *)) {
    static cli_options options;
    WEYL_SCRATCH(memory);
    if (cli_list_options(command, &memory, &options, NULL) != WEYL_OK)
        exit(EXIT_FAILURE);
    for (int i = 0; i < options.count; i++)
        print(&options.all[i]);
}

static void print_roff(const char *text) {
    fputs("\\&", stdout);
    for (const char *c = text; *c; c++) {
        if (*c == '-' || *c == '\\')
            putchar('\\');
        putchar(*c);
        if (*c == '\n')
            fputs("\\&", stdout); // Or a line that began with a dot would be a request.
    }
}

static void print_man_option(const cli_option *option) {
    puts(".TP");
    if (option->field.letter)
        printf("\\fB\\-%c\\fR, ", option->field.letter);
    fputs("\\fB\\-\\-", stdout);
    print_roff(option->name);
    printf("\\fR \\fI%s\\fR\n", option->field.placeholder ? option->field.placeholder : "");
    print_roff(option->help.text);
    putchar('\n');
}

static void print_man_page(void) {
    puts(".TH WEYL 1 \"\" \"weyl " WEYL_VERSION "\" \"User Commands\"\n"
         ".SH NAME\nweyl \\- find the rank of a noisy matrix and remove the noise\n"
         ".SH SYNOPSIS\n\\fBweyl\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...] [\\fIOPTION\\fR...]\n"
         ".br\n\\fBweyl\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
         ".SH DESCRIPTION\n"
         "Each command prints a summary: what was read, what was found, and how far to trust it.\n"
         "An output file appears whole or not at all, and the input is never changed.\n"
         ".SH COMMANDS");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf(".SS weyl %s %s\n", (*command)->name, cli_join((*command)->operands, " ").text);
        print_roff((*command)->description);
        puts("\n.PP\n.RS\n.EX");
        print_roff((*command)->example);
        puts("\n.EE\n.RE");
        each_option(*command, print_man_option);
    }
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B OMP_NUM_THREADS\nThe default of \\fB\\-\\-threads\\fR.\n"
         ".TP\n.B WEYL_KERNELS\nThe widest instruction set to use: baseline, avx2 or avx512.\n"
         ".SH EXIT STATUS\n"
         ".TP\n.B 0\nDone.\n.TP\n.B 1\nThe data, a file or the machine is at fault.\n"
         ".TP\n.B 2\nWrong usage.");
}

static void print_value_case(const cli_option *option) {
    if (option->field.kind == WEYL_FIELD_BOOL)
        return;
    printf("        --%s", option->name);
    if (option->field.letter)
        printf(" | -%c", option->field.letter);
    if (option->field.names)
        printf(") words='%s' ;;\n", cli_join(option->field.names(), " ").text);
    else
        puts(option->field.domain == WEYL_DOMAIN_PATH ||
                     option->field.domain == WEYL_DOMAIN_TABLE_OUTPUT ||
                     option->field.kind == WEYL_FIELD_MATRIX
                 ? ") ;;"
                 : ") compopt +o default 2>/dev/null ;;");
}

static void print_option_word(const cli_option *option) {
    printf(" --%s", option->name);
}

static void print_completion(void) {
    puts("# bash completion for weyl. With no word to offer, bash offers file names.\n"
         "_weyl() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
         "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    [[ $word == = ]] && word=\n"
         "    case $COMP_CWORD:${COMP_WORDS[1]} in");
    fputs("    1:*) words='--help --version", stdout);
    for (const cli_command *const *command = cli_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("' ;;");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf("    *:%s)\n        case $before in\n", (*command)->name);
        each_option(*command, print_value_case);
        fputs("        *) [[ $word == -* ]] && words='--help --version", stdout);
        each_option(*command, print_option_word);
        puts("' ;;\n        esac ;;");
    }
    puts("    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _weyl weyl");
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "weyl.1") == 0) {
        print_man_page();
    } else if (argc == 2 && strcmp(argv[1], "weyl.bash") == 0) {
        print_completion();
    } else {
        fputs("Usage: weyl_generate weyl.1|weyl.bash\n", stderr);
        return 2;
    }
    return fflush(stdout) != 0;
}

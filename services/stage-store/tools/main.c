#include "tools/tool.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &backup_command, &restore_command, &verify_command, &migrate_command, &abandon_command,
    };
    static const struct program program = {
        .name = "sendium store",
        .summary = "Looks after the stored records",
        .commands = commands,
        .command_count = COUNT_OF(commands),
    };
    return command_main(&program, argc, argv);
}

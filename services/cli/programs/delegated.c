/* The commands that are programs of their own, named sendium-COMMAND. */
#include "cli/commands.h"
#include "cli/programs/sibling.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum exit_status delegate(const struct invocation *invocation)
{
    struct error error;
    char *path = sibling_find(invocation->command->name, &error);
    if (path != NULL) {
        /* The program's path takes the place of the command's name. */
        char **arguments = invocation->operands - 1;
        arguments[0] = path;
        execv(path, arguments);
        error_set(&error, ERROR_UNAVAILABLE, "cannot run %s: %s", path, strerror(errno));
        free(path);
    }
    return command_fail(invocation, &error);
}

const struct command simulator_command = {
    .name = "simulator",
    .summary = "Run an SMSC that sends receipts, for demonstrations and trials",
    .delegates = true,
    .run = delegate,
};

const struct command store_command = {
    .name = "store",
    .summary = "Back up, restore, verify, migrate or abandon the stored records",
    .delegates = true,
    .run = delegate,
};

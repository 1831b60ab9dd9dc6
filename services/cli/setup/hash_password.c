#include "accounts/password.h"
#include "cli/commands.h"

#include <stdio.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 4096, /* far more than any password that is taken */
};

/* Never from an argument, which other users and the shell's history would see. */
static struct bytes read_password(char storage[LONGEST_LINE])
{
    if (isatty(STDIN_FILENO))
        return bytes_of(getpass("Password: "));
    struct bytes line = bytes_at(storage, 0);
    for (int next; line.size < LONGEST_LINE && (next = getchar()) != EOF && next != '\n';)
        storage[line.size++] = (char)next;
    while (bytes_ends_with(line, BYTES("\r")))
        line.size--;
    return line;
}

static enum exit_status hash_password(const struct invocation *invocation)
{
    char storage[LONGEST_LINE];
    struct password_hash hash;
    struct error error;
    if (!password_hash_make(read_password(storage), &hash, &error))
        return command_fail(invocation, &error);
    puts(hash.text);
    return EXIT_DONE;
}

const struct command hash_password_command = {
    .name = "hash-password",
    .summary = "Read a password from standard input and print its passwordHash",
    .run = hash_password,
};

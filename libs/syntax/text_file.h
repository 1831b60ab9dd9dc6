/* Configuration files as people's editors save them, brought to one form for the parsers. */
#pragma once

#include "syntax/problems.h"

enum {
    TEXT_FILE_LARGEST = 16 * 1024 * 1024,
};

/*
 * Gives `text` as UTF-8 in `arena`, with "\n" ending its lines and without a byte order mark.
 * The input is UTF-8, or UTF-16 with a byte order mark; a line that is not UTF-8 is Latin-1. A line
 * may end in LF, CRLF or CR. False, with an error under `name`, if the input is not text.
 */
MUST_CHECK bool text_file_decode(const char *name, struct bytes input, struct arena *arena,
                                 struct bytes *text, struct problems *problems);

/* Reads and decodes the file. False, with an error, if it is absent, too large or not text. */
MUST_CHECK bool text_file_read(const char *path, struct arena *arena, struct bytes *text,
                               struct problems *problems);

/* Walks decoded text. Start with `{.rest = text, .place.file = path}`. */
struct text_lines {
    struct bytes rest;
    struct place place; /* of the line last taken */
};

/* Takes the next line, without the white space at either end. False after the last. */
bool text_lines_next(struct text_lines *lines, struct bytes *line);

/* To follow a syntax error: names a no-break space in the line, which looks like a blank. Or "". */
const char *text_hint_on(struct bytes line);

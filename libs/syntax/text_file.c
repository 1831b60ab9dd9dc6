#include "syntax/text_file.h"

#include "base/file.h"
#include "base/utf8.h"

#include <iconv.h>

static bool is_utf16(struct bytes input)
{
    return bytes_starts_with(input, BYTES("\xFF\xFE")) ||
           bytes_starts_with(input, BYTES("\xFE\xFF"));
}

static bool convert_utf16(struct bytes input, struct buffer *out)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return false;
    size_t room = input.size * 2;
    char *from = (char *)input.data;
    char *to = (char *)buffer_reserve(out, room);
    size_t room_left = room;
    bool done = iconv(converter, &from, &input.size, &to, &room_left) != (size_t)-1;
    out->size += room - room_left;
    iconv_close(converter);
    return done;
}

static struct bytes take_line(struct bytes *input)
{
    size_t size = 0;
    while (size < input->size && input->data[size] != '\n' && input->data[size] != '\r')
        size++;
    struct bytes line = bytes_head(*input, size);
    *input = bytes_skip(*input, size);
    *input = bytes_skip(*input, bytes_starts_with(*input, BYTES("\r\n")) ? 2 : 1);
    return line;
}

static void append_line(struct buffer *out, struct bytes line)
{
    /* On any line, as files get joined with cat. */
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (bytes_starts_with(line, bytes_of(byte_order_mark)))
        line = bytes_skip(line, strlen(byte_order_mark));

    if (utf8_is_valid(line)) {
        buffer_append(out, line);
    } else {
        for (size_t i = 0; i < line.size; i++)
            utf8_append(out, line.data[i]);
    }
    buffer_append_u8(out, '\n');
}

bool text_file_decode(const char *name, struct bytes input, struct arena *arena, struct bytes *text,
                      struct problems *problems)
{
    struct buffer converted = {0};
    struct buffer out = {0};
    struct place place = {.file = name};
    bool done = false;

    if (is_utf16(input)) {
        if (!convert_utf16(input, &converted)) {
            problems_error(problems, place,
                           "the file starts as UTF-16 but is not; save it as UTF-8");
            goto release;
        }
        input = buffer_bytes(&converted);
    }
    while (input.size > 0) {
        struct bytes line = take_line(&input);
        place.line++;
        if (memchr(line.data, '\0', line.size) != NULL) {
            problems_error(problems, place, "a NUL byte: this is not text; save it as UTF-8");
            goto release;
        }
        append_line(&out, line);
    }
    *text = arena_copy(arena, buffer_bytes(&out));
    done = true;
release:
    buffer_free(&converted);
    buffer_free(&out);
    return done;
}

bool text_file_read(const char *path, struct arena *arena, struct bytes *text,
                    struct problems *problems)
{
    struct buffer content = {0};
    struct error error;
    struct place place = {.file = path};
    bool done = file_read(path, TEXT_FILE_LARGEST, &content, &error);
    if (done)
        done = text_file_decode(path, buffer_bytes(&content), arena, text, problems);
    else if (error.kind == ERROR_NOT_FOUND)
        problems_error(problems, place, "no such file; `sendium init` writes a configuration");
    else
        problems_error(problems, place, "%s", error.text);
    buffer_free(&content);
    return done;
}

bool text_lines_next(struct text_lines *lines, struct bytes *line)
{
    if (lines->rest.size == 0)
        return false;
    *line = bytes_trim(take_line(&lines->rest));
    lines->place.line++;
    return true;
}

const char *text_hint_on(struct bytes line)
{
    bool found = line.size > 0 && memmem(line.data, line.size, "\xC2\xA0", 2) != NULL;
    return found ? "; there is a no-break space, as in text copied from a web page" : "";
}

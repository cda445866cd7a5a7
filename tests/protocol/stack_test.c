/* The channel stack, as a client of a real coordinator. */

#include <signal.h>
#include <stdlib.h>

#include "protocol/channel/stack.h"
#include "tests/support/farm.h"
#include "tests/support/peer.h"

enum {
    WRITE = LSW_CHANNEL_WRITE,
    LARGE = 600000,
};

typedef struct fixture {
    test_process *coordinator;
    lsw_client *client;
    lsw_stack *stack;
    uint8_t *noise; /* LARGE bytes */
} fixture;

static fixture set_up(void)
{
    fixture self = {.coordinator = test_start_coordinator(""), .noise = test_noise(LARGE, 1)};
    self.client = test_connect(NULL);
    self.stack = lsw_client_stack(self.client, 0);
    return self;
}

static void tear_down(fixture *self)
{
    lsw_client_close(self->client);
    free(self->noise);
}

static void expect_content(lsw_stack *stack, uint32_t number, const void *wanted, size_t size)
{
    lsw_error error;
    void *bytes = NULL;
    size_t found = 0;
    ASSERT_OK(lsw_stack_load(stack, (lsw_channel_ref){.name = test_channel(number)}, &bytes, &found,
                             &error));
    ck_assert_uint_eq(found, size);
    ck_assert_msg(memcmp(bytes, wanted, size) == 0, "channel %u differs", number);
    free(bytes);
}

static void expect_absent(lsw_stack *stack, uint32_t number)
{
    lsw_error error;
    ASSERT_FAILS(lsw_stack_open(stack, test_channel(number), LSW_CHANNEL_READ, &error),
                 LSW_E_NOT_FOUND, lsw_channel_format(test_channel(number)).text);
}

START_TEST(a_channel_opens_in_the_middle_of_another)
{
    lsw_error error;
    fixture self = set_up();
    lsw_stack *stack = self.stack;
    ASSERT_OK(lsw_stack_open(stack, test_channel(1), WRITE, &error));
    lsw_stack_write(stack, self.noise, LARGE / 2);
    ASSERT_OK(lsw_stack_open(stack, test_channel(2), WRITE | LSW_CHANNEL_COMPRESS, &error));
    lsw_stack_write(stack, "in", 2);
    ASSERT_OK(lsw_stack_save(stack, test_channel(3), 0, self.noise + 1, LARGE - 1, &error));
    expect_content(stack, 3, self.noise + 1, LARGE - 1);
    lsw_stack_write(stack, "side", 4);
    ck_assert_uint_eq(lsw_stack_size(stack), 6);
    ASSERT_OK(lsw_stack_close(stack, &error));
    lsw_stack_write(stack, self.noise + LARGE / 2, LARGE / 2);
    ASSERT_OK(lsw_stack_close(stack, &error));
    ASSERT_FAILS(lsw_stack_close(stack, &error), LSW_E_STATE, "no open channel");
    expect_content(stack, 1, self.noise, LARGE);
    expect_content(stack, 2, "inside", 6);
    tear_down(&self);
}
END_TEST

START_TEST(pop_and_push_let_a_reader_and_a_writer_take_turns)
{
    lsw_error error;
    fixture self = set_up();
    lsw_stack *stack = self.stack;
    ck_assert_ptr_null(lsw_stack_pop(stack));
    ASSERT_OK(lsw_stack_save(stack, test_channel(1), 0, self.noise, LARGE, &error));
    ASSERT_OK(lsw_stack_open(stack, test_channel(2), WRITE | LSW_CHANNEL_COMPRESS, &error));
    ASSERT_OK(lsw_stack_open(stack, test_channel(1), LSW_CHANNEL_READ, &error));
    ck_assert_uint_eq(lsw_stack_size(stack), LARGE);
    uint8_t piece[7001];
    for (size_t size = 0; (size = lsw_stack_read(stack, piece, sizeof piece)) > 0;) {
        lsw_channel *reader = lsw_stack_pop(stack);
        lsw_stack_write(stack, piece, size);
        lsw_stack_push(stack, reader);
    }
    ASSERT_OK(lsw_stack_close(stack, &error));
    ASSERT_OK(lsw_stack_close(stack, &error));
    expect_content(stack, 2, self.noise, LARGE);
    tear_down(&self);
}
END_TEST

START_TEST(a_failed_open_leaves_the_stack_unchanged)
{
    lsw_error error;
    fixture self = set_up();
    lsw_stack *stack = self.stack;
    ASSERT_OK(lsw_stack_open(stack, test_channel(1), WRITE, &error));
    lsw_stack_write(stack, "a", 1);
    expect_absent(stack, 2);
    ASSERT_FAILS(lsw_stack_open(stack, (lsw_channel_name){.extension = "A/"}, WRITE, &error),
                 LSW_E_INPUT, "an extension is");
    ASSERT_FAILS(lsw_stack_open(stack, test_channel(2), 64, &error), LSW_E_INPUT, "unknown");
    ASSERT_FAILS(lsw_stack_open(stack, test_channel(2), WRITE | LSW_CHANNEL_JOB, &error),
                 LSW_E_INPUT, "no job is named");
    lsw_stack_write(stack, "b", 1);
    ASSERT_OK(lsw_stack_close(stack, &error));
    ck_assert_ptr_null(lsw_stack_pop(stack));
    expect_content(stack, 1, "ab", 2);
    tear_down(&self);
}
END_TEST

START_TEST(a_failed_write_fails_the_close_and_leaves_no_channel)
{
    lsw_error error;
    fixture self = set_up();
    lsw_stack *stack = self.stack;
    ASSERT_OK(lsw_stack_open(stack, test_channel(1), WRITE, &error));
    lsw_stack_write_array(stack, self.noise, (size_t)INT32_MAX + 1, 1);
    lsw_stack_write(stack, "later", 5);
    ASSERT_FAILS(lsw_stack_close(stack, &error), LSW_E_LIMIT, "is too long");
    expect_absent(stack, 1);

    ASSERT_OK(lsw_stack_open(stack, test_channel(1), WRITE, &error));
    lsw_stack_write(stack, self.noise, LARGE);
    test_stop(self.coordinator, SIGKILL);
    test_start_coordinator("");
    lsw_stack_write(stack, self.noise, LARGE);
    ASSERT_FAILS(lsw_stack_close(stack, &error), LSW_E_UNREACHABLE, "writing channel v1.");
    ck_assert_ptr_null(lsw_stack_pop(stack));
    expect_absent(stack, 1);

    ASSERT_OK(lsw_stack_save(stack, test_channel(1), 0, "x", 1, &error));
    ASSERT_OK(lsw_stack_open(stack, test_channel(1), LSW_CHANNEL_READ, &error));
    lsw_stack_write(stack, "y", 1);
    ASSERT_FAILS(lsw_stack_close(stack, &error), LSW_E_STATE, "opened for reading");
    tear_down(&self);
}
END_TEST

START_TEST(empty_arrays_and_empty_channels_are_kept)
{
    lsw_error error;
    fixture self = set_up();
    lsw_stack *stack = self.stack;
    ASSERT_OK(lsw_stack_open(stack, test_channel(1), WRITE, &error));
    lsw_stack_write_array(stack, NULL, 0, 8);
    lsw_stack_write_array(stack, (uint16_t[]){1, 0x302}, 2, 2);
    lsw_stack_write(stack, NULL, 0);
    ASSERT_OK(lsw_stack_close(stack, &error));
    expect_content(stack, 1, "\0\0\0\0\2\0\0\0\1\0\2\3", 12);
    ASSERT_OK(lsw_stack_save(stack, test_channel(2), 0, NULL, 0, &error));
    ASSERT_OK(lsw_stack_save(stack, test_channel(3), LSW_CHANNEL_COMPRESS, NULL, 0, &error));
    expect_content(stack, 2, "", 0);
    expect_content(stack, 3, "", 0);
    tear_down(&self);
}
END_TEST

START_TEST(an_unclosed_channel_is_never_visible)
{
    lsw_error error;
    fixture self = set_up();
    lsw_client *writer = test_connect(NULL);
    lsw_stack *stack = lsw_client_stack(writer, 0);
    for (uint32_t number = 1; number <= 2; number++) {
        ASSERT_OK(lsw_stack_open(stack, test_channel(number), WRITE, &error));
        lsw_stack_write(stack, self.noise, number == 1 ? LARGE : 10);
        expect_absent(self.stack, number);
    }
    lsw_stack_pop(stack);
    lsw_client_close(writer);
    expect_absent(self.stack, 1);
    expect_absent(self.stack, 2);
    tear_down(&self);
}
END_TEST

START_TEST(a_name_keeps_its_bytes_and_its_version)
{
    lsw_error error;
    fixture self = set_up();
    lsw_stack *stack = self.stack;
    lsw_channel_name name = test_channel(1);
    ASSERT_OK(lsw_stack_save(stack, name, 0, "first", 5, &error));
    ASSERT_OK(lsw_stack_save(stack, name, LSW_CHANNEL_COMPRESS, "first", 5, &error));
    ASSERT_FAILS(lsw_stack_save(stack, name, 0, "other", 5, &error), LSW_E_CONFLICT, "v1.");
    name.version = 2;
    ASSERT_FAILS(lsw_stack_open(stack, name, LSW_CHANNEL_READ, &error), LSW_E_VERSION, "as v1.");
    ck_assert_ptr_null(lsw_stack_pop(stack));
    ASSERT_OK(lsw_stack_save(stack, name, 0, "second", 6, &error));
    expect_content(stack, 1, "first", 5);
    tear_down(&self);
}
END_TEST

/* As likely to be tiny as huge. */
static size_t any_size(uint64_t *seed, size_t most)
{
    size_t scale = (size_t)2 << lsw_random(seed) % 20;
    size_t size = 1 + lsw_random(seed) % scale;
    return LSW_MIN(size, most);
}

START_TEST(bytes_come_back_however_they_are_cut_up)
{
    static const size_t edges[] = {LSW_INLINE_BYTES, LSW_INLINE_BYTES + 1, 256 << 10, 512 << 10};
    lsw_error error;
    fixture self = set_up();
    lsw_stack *stack = self.stack;
    memset(self.noise + 70000, 0, 300000);
    uint8_t *back = lsw_alloc(LARGE + 1, 1);
    uint64_t seed = 7;
    for (uint32_t round = 0; round < 32; round++) {
        size_t size = round / 2 < LSW_COUNT(edges) ? edges[round / 2] : any_size(&seed, LARGE);
        ASSERT_OK(lsw_stack_open(stack, test_channel(round),
                                 WRITE | (round % 2 ? LSW_CHANNEL_COMPRESS : 0), &error));
        for (size_t at = 0, piece = 0; at < size; at += piece) {
            piece = any_size(&seed, size - at);
            lsw_stack_write(stack, self.noise + at, piece);
        }
        ASSERT_OK(lsw_stack_close(stack, &error));
        ASSERT_OK(lsw_stack_open(stack, test_channel(round), LSW_CHANNEL_READ, &error));
        size_t at = 0;
        for (size_t piece = 1; piece > 0; at += piece) {
            piece = lsw_stack_read(stack, back + at, any_size(&seed, LARGE + 1 - at));
        }
        ASSERT_OK(lsw_stack_close(stack, &error));
        ck_assert_msg(at == size && memcmp(back, self.noise, size) == 0, "round %u", round);
    }
    free(back);
    tear_down(&self);
}
END_TEST

START_TEST(a_reader_sees_no_break_when_the_coordinator_restarts)
{
    enum {
        SIZE = 6 << 20
    };
    lsw_error error;
    fixture self = set_up();
    uint8_t *bytes = test_noise(SIZE, 2), *back = lsw_alloc(SIZE, 1);
    ASSERT_OK(lsw_stack_save(self.stack, test_channel(1), 0, bytes, SIZE, &error));
    ASSERT_OK(lsw_stack_open(self.stack, test_channel(1), LSW_CHANNEL_READ, &error));
    ck_assert_uint_eq(lsw_stack_read(self.stack, back, LARGE), LARGE);
    test_stop(self.coordinator, SIGKILL);
    test_start_coordinator("");
    lsw_stack_read(self.stack, back + LARGE, SIZE);
    ASSERT_OK(lsw_stack_close(self.stack, &error));
    ck_assert(memcmp(bytes, back, SIZE) == 0);
    free(bytes);
    free(back);
    tear_down(&self);
}
END_TEST

START_TEST(too_many_large_channels_fail_one_and_keep_the_link)
{
    lsw_error error;
    fixture self = set_up();
    ASSERT_OK(lsw_stack_save(self.stack, test_channel(1), 0, self.noise, LARGE, &error));
    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < LSW_MAX_STREAMS; i++) {
            ASSERT_OK(lsw_stack_open(self.stack, test_channel(1), LSW_CHANNEL_READ, &error));
        }
        ASSERT_FAILS(lsw_stack_open(self.stack, test_channel(1), LSW_CHANNEL_READ, &error),
                     LSW_E_LIMIT, "16 large channels");
        for (int i = 0; i < LSW_MAX_STREAMS; i++) {
            ASSERT_OK(lsw_stack_close(self.stack, &error));
        }
    }
    expect_content(self.stack, 1, self.noise, LARGE);
    tear_down(&self);
}
END_TEST

/* ---- Bodies that are not what their entry says, which no sound coordinator sends ---- */

static lsw_status open_as_given(void *context, lsw_entry *entry, lsw_buffer *stored, void **handle,
                                lsw_error *error)
{
    (void)handle, (void)error;
    const lsw_entry *given = context;
    entry->body = given->body;
    lsw_put_bytes(stored, given->bytes.items, given->bytes.count);
    return LSW_OK;
}

START_TEST(a_wrong_checksum_size_or_zlib_stream_fails_the_read)
{
    static const lsw_stack_backend backend = {open_as_given, .verifies_reads = true};
    static const uint8_t abc[] = {0x78, 0x9C, 0x4B, 0x4C, 0x4A, 0x06, 0x00, 0x02, 0x4D, 0x01, 0x27};
    static const struct {
        size_t stored_size, size, hashed;
        const char *words;
    } bodies[] = {{11, 3, 11, NULL},   {11, 3, 10, "checksum"}, {11, 2, 11, "zlib"},
                  {11, 4, 11, "zlib"}, {10, 3, 10, "zlib"},     {0, 3, 0, "zlib"}};
    for (size_t i = 0; i < LSW_COUNT(bodies); i++) {
        lsw_entry entry = {.body = {lsw_hash_of(abc, bodies[i].hashed), bodies[i].stored_size,
                                    bodies[i].size, true},
                           .bytes = {abc, bodies[i].stored_size}};
        lsw_stack *stack = lsw_stack_create(&backend, &entry);
        lsw_error error;
        void *bytes = NULL;
        if (bodies[i].words == NULL) {
            expect_content(stack, 1, "abc", 3);
        } else {
            ASSERT_FAILS(lsw_stack_load(stack, (lsw_channel_ref){.name = test_channel(1)}, &bytes,
                                        &(size_t){0}, &error),
                         LSW_E_CORRUPT, bodies[i].words);
        }
        lsw_stack_free(stack);
    }
}
END_TEST

TEST_SUITE(stack_test, a_channel_opens_in_the_middle_of_another,
           pop_and_push_let_a_reader_and_a_writer_take_turns,
           a_failed_open_leaves_the_stack_unchanged,
           a_failed_write_fails_the_close_and_leaves_no_channel,
           empty_arrays_and_empty_channels_are_kept, an_unclosed_channel_is_never_visible,
           a_name_keeps_its_bytes_and_its_version, bytes_come_back_however_they_are_cut_up,
           a_reader_sees_no_break_when_the_coordinator_restarts,
           too_many_large_channels_fail_one_and_keep_the_link,
           a_wrong_checksum_size_or_zlib_stream_fails_the_read)

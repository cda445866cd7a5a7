#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/compress.h"
#include "common/file.h"
#include "protocol/command.h"
#include "tests/agent/rig.h"

static const lsw_channel_name outputs[] = {{{{1}}, 1, "log"}, {{{2}}, 1, "out"}};

typedef struct listed_task {
    const char *arguments[6];
    const char *input, *input_text, *output;
    bool executable;
} listed_task;

static lsw_attempt_id assign(rig *self, const char *worker, listed_task task)
{
    lsw_command command = {.log = outputs[0]};
    for (const char *const *argument = task.arguments; *argument != NULL; argument++) {
        lsw_texts_add(&command.arguments, "%s", *argument);
    }
    lsw_entry input = {.channel = {test_channel(1), LSW_CHANNEL_PERSISTENT}};
    if (task.input != NULL) {
        size_t size = strlen(task.input_text);
        input.body = (lsw_body){lsw_hash_of(task.input_text, size), size, size, false};
        LSW_PUSH(
            &self->peer->bodies,
            (test_peer_body){input.body.hash, {lsw_copy(task.input_text, size, 1), size, size}});
        LSW_PUSH(&command.inputs,
                 (lsw_command_file){strdup(task.input), input.channel, task.executable});
    }
    if (task.output != NULL) {
        LSW_PUSH(&command.outputs,
                 (lsw_command_file){strdup(task.output), {outputs[1], LSW_CHANNEL_JOB}, false});
    }
    lsw_buffer parameters = {0};
    lsw_command_write(&parameters, &command);
    rig_start_job(self, (lsw_job_start){.worker = worker});
    lsw_attempt_id id =
        rig_assign(self, (lsw_assignment){.parameters = {parameters.bytes, parameters.size},
                                          .inputs = {&input, command.inputs.count},
                                          .outputs = {outputs, 1 + command.outputs.count}});
    lsw_buffer_free(&parameters);
    lsw_command_free(&command);
    return id;
}

static lsw_result expect_log(rig *self, const char *wanted)
{
    lsw_result result = rig_settle(self, LSW_OUTCOME_DONE, "");
    lsw_bytes stored = rig_output(self, &result, 0);
    char log[256] = {0};
    ck_assert_uint_lt(result.outputs.items->body.size, sizeof log);
    ck_assert(lsw_inflate(stored.items, stored.count, log, result.outputs.items->body.size));
    ck_assert_str_eq(log, wanted);
    return result;
}

START_TEST(files_go_in_and_files_and_the_log_come_out)
{
    rig self = rig_start("");
    assign(
        &self, "shell",
        (listed_task){
            {"tr a-z A-Z <'in/a b' >out/c; ls; echo done >&2"}, "in/a b", "text", "out/c", false});
    lsw_result result = expect_log(&self, "in\nout\ndone\n");
    ck_assert_uint_eq(rig_output(&self, &result, 1).count, 4);
    ck_assert_mem_eq(rig_output(&self, &result, 1).items, "TEXT", 4);
    rig_stop(&self);
}
END_TEST

START_TEST(arguments_stay_text)
{
    rig self = rig_start("");
    assign(&self, "print", (listed_task){.arguments = {"a 'b' \"c\"", "$(echo d); *", "../e", ""}});
    expect_log(&self, "[a 'b' \"c\"][$(echo d); *][../e][]");
    rig_stop(&self);
}
END_TEST

START_TEST(a_pipelines_writer_ends_quietly_with_its_reader)
{
    rig self = rig_start("");
    assign(&self, "shell", (listed_task){.arguments = {"yes | head -n 1"}});
    expect_log(&self, "y\n");
    rig_stop(&self);
}
END_TEST

START_TEST(failures_say_what_happened)
{
    rig self = rig_start("");
    assign(&self, "shell", (listed_task){.arguments = {"echo no licence; exit 3"}});
    rig_settle(&self, LSW_OUTCOME_FAILED, "sh exited with status 3; its last output: no licence");
    assign(&self, "shell", (listed_task){{"true"}, .output = "result"});
    rig_settle(&self, LSW_OUTCOME_FAILED, "left no output file 'result'");
    assign(&self, "shell", (listed_task){{"mkfifo result"}, .output = "result"});
    rig_settle(&self, LSW_OUTCOME_FAILED, "'result' is not a plain file");
    assign(&self, "shell", (listed_task){{"true"}, .input = "../escaped", .input_text = "x"});
    rig_settle(&self, LSW_OUTCOME_FAILED, "leaves the task's folder");
    rig_stop(&self);
}
END_TEST

START_TEST(a_shipped_program_must_be_one_of_the_inputs)
{
    rig self = rig_start("");
    listed_task task = {
        {"tool", "x y"}, "tool", "#!/bin/sh\necho \"got $1\"\n", .executable = true};
    assign(&self, LSW_SHIPPED_WORKER, task);
    expect_log(&self, "got x y\n");
    task.arguments[0] = "/bin/echo";
    assign(&self, LSW_SHIPPED_WORKER, task);
    rig_settle(&self, LSW_OUTCOME_FAILED, "must name an executable input file");
    rig_stop(&self);
}
END_TEST

static pid_t await_sleeper(rig *self, const char *script, lsw_attempt_id *id)
{
    lsw_error error;
    char *folder = getcwd(NULL, 0);
    unlink("pid");
    *id = assign(self, "shell", (listed_task){.arguments = {script, folder}});
    free(folder);
    TEST_PEER_AWAIT(self->peer, access("pid", F_OK) == 0)
    lsw_buffer text = {0};
    ASSERT_OK(lsw_file_read("pid", 100, &text, &error));
    pid_t sleeper = (pid_t)strtol((const char *)text.bytes, NULL, 10);
    lsw_buffer_free(&text);
    return sleeper;
}

START_TEST(a_revoked_script_takes_its_programs_with_it)
{
    rig self = rig_start("");
    lsw_attempt_id id;
    pid_t sleeper =
        await_sleeper(&self, "cd \"$0\"; (sleep 100 & echo $! >p; mv p pid; wait); true", &id);
    lsw_link_send(self.peer->link, &(lsw_message){LSW_MSG_REVOKE, .attempts = {&id, 1}});
    TEST_PEER_AWAIT(self.peer, !rig_is_alive(sleeper))
    rig_stop(&self);
}
END_TEST

START_TEST(a_command_ends_when_revoked_and_its_children_end_with_the_agent)
{
    rig self = rig_start("");
    lsw_attempt_id id;
    pid_t sleeper =
        await_sleeper(&self, "cd \"$0\"; echo $$ >p; mv p pid; exec sleep 100 >&- 2>&-", &id);
    lsw_link_send(self.peer->link, &(lsw_message){LSW_MSG_REVOKE, .attempts = {&id, 1}});
    TEST_PEER_AWAIT(self.peer, !rig_is_alive(sleeper))

    sleeper = await_sleeper(&self, "cd \"$0\"; sleep 100 & echo $! >p; mv p pid", &id);
    expect_log(&self, "");
    ck_assert(rig_is_alive(sleeper));
    test_stop(self.agent, SIGKILL);
    TEST_PEER_AWAIT(self.peer, !rig_is_alive(sleeper))
    rig_stop(&self);
}
END_TEST

TEST_SUITE(plain_command_test, files_go_in_and_files_and_the_log_come_out, arguments_stay_text,
           a_pipelines_writer_ends_quietly_with_its_reader, failures_say_what_happened,
           a_shipped_program_must_be_one_of_the_inputs, a_revoked_script_takes_its_programs_with_it,
           a_command_ends_when_revoked_and_its_children_end_with_the_agent)

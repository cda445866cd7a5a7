#ifndef LSW_PROTOCOL_MESSAGE_H
#define LSW_PROTOCOL_MESSAGE_H

/* Every message, as a struct. A decoded message borrows its texts, bytes and lists, and its texts
 * are never NULL; when encoding, NULL is the empty text.
 *
 * Whoever dials, a client or an agent, sends HELLO and need not wait for WELCOME. It numbers its
 * requests, and each gets one answer with that number: the one named here or, on failure, a REPLY.
 * Names and bodies travel apart: a body is known by its hash, and a channel binds a name to one. */

#include "common/bytes.h"
#include "common/hash.h"
#include "protocol/lightswarm.h"
#include "protocol/limits.h"

/** Borrowed elements. */
#define LSW_SPAN(type)                                                                             \
    struct {                                                                                       \
        const type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */             \
        size_t count;                                                                              \
    }

typedef LSW_SPAN(uint8_t) lsw_bytes;
typedef LSW_SPAN(char *const) lsw_text_span;

/* ---- Parts of messages ---- */

/** A channel's content. Only readers and writers inflate or deflate it. */
typedef struct lsw_body {
    lsw_hash hash; /* of the stored bytes */
    uint64_t stored_size;
    uint64_t size;   /* as written */
    bool compressed; /* the stored bytes are one zlib stream */
} lsw_body;

typedef struct lsw_entry {
    lsw_channel_ref channel;
    lsw_body body;
    bool shared_input; /* in JOB_CHANNELS only */
    /* The stored bytes if they are inline: see lsw_entry_is_inline. The codec checks their size,
     * and the receiver their hash. Otherwise the body was uploaded or offered on this link. */
    lsw_bytes bytes;
} lsw_entry;

typedef LSW_SPAN(lsw_entry) lsw_entries;

static inline bool lsw_body_is_small(const lsw_body *body)
{
    return body->stored_size <= LSW_INLINE_BYTES;
}

static inline bool lsw_entry_is_inline(const lsw_entry *entry)
{
    return entry->bytes.count == entry->body.stored_size;
}

typedef struct lsw_attempt_id {
    lsw_job_id job;
    uint32_t task; /* counts from 0, in the order of submission */
    uint32_t number;
} lsw_attempt_id;

typedef LSW_SPAN(lsw_attempt_id) lsw_attempt_ids;

typedef struct lsw_worker_offer {
    const char *name, *version, *profile;
} lsw_worker_offer;

typedef struct lsw_assignment {
    lsw_attempt_id id;
    bool alone; /* no other task of its job may run beside it on this agent */
    const char *stage, *subject;
    lsw_bytes parameters;
    double cost;
    lsw_entries inputs; /* without the shared ones; small bodies may be inline, or be fetched */
    LSW_SPAN(lsw_channel_name) outputs;
} lsw_assignment;

typedef enum lsw_outcome {
    LSW_OUTCOME_DONE,
    LSW_OUTCOME_FAILED,      /* counts: the worker said so, hung, or died with only this running */
    LSW_OUTCOME_INTERRUPTED, /* its worker died with several running: retry it alone, at no cost */
    LSW_OUTCOME_REJECTED,    /* this agent cannot run it: try another, at no cost */
    LSW_OUTCOME_RETURNED,    /* given back unfinished, as by a stopping agent; no cost */
    LSW_OUTCOME_INPUT_LOST,  /* the coordinator could not supply an input whole */
    LSW_OUTCOME_COUNT,
} lsw_outcome;

/** The phases follow one another in this order, but for a wait in the window after the first. */
typedef struct lsw_attempt_times {
    uint64_t download_us, setup_us, work_us, upload_us;
    uint64_t started_ago_us; /* from the start of set-up until this message was sent */
} lsw_attempt_times;

typedef struct lsw_result {
    lsw_attempt_id id;
    lsw_outcome outcome;
    const char *reason; /* unless done; after a crash it ends with the worker's last output */
    uint32_t lane;      /* which of the agent's threads, from 0 */
    lsw_attempt_times times;
    lsw_entries outputs; /* if done: as declared and in that order; small bodies are inline */
    lsw_text_span warnings;
    LSW_SPAN(lsw_counter) counters;
} lsw_result;

typedef enum lsw_availability {
    LSW_AGENT_READY,
    LSW_AGENT_MACHINE_BUSY, /* --when-idle, and somebody is using the machine */
    LSW_AGENT_STOPPING,
    LSW_AVAILABILITY_COUNT,
} lsw_availability;

typedef struct lsw_running {
    lsw_attempt_id id;
    uint32_t lane;
    double progress;
    uint32_t running_ms; /* stops at its highest value */
    /* For how long its worker has done nothing, once that is past the agent's stall_timeout. Agents
     * of 0.1.0 send these bytes as the upper half of `running_ms`: see lsw_running_is_stalled. */
    uint32_t stalled_ms;
} lsw_running;

/** In place of a task in STATE, once: the job's worker has loaded its shared inputs ahead of any
 * task, which took `running_ms` of processor time. Version 0.1.0 passes over it, as over any
 * attempt it does not know.
 */
#define LSW_WORKER_READY UINT32_MAX

static inline bool lsw_running_is_stalled(const lsw_running *running)
{
    return running->stalled_ms >= 1000;
}

/** An lsw_job_event of kind MESSAGE or CHANNEL. */
typedef struct lsw_event_entry {
    lsw_job_event_kind kind;
    lsw_level level;
    const char *message;
    lsw_channel_name channel; /* zero for a message */
} lsw_event_entry;

/** A place in a job's events. It starts at zero; only the coordinator knows what it means. */
typedef struct lsw_cursor {
    uint64_t messages, channels;
} lsw_cursor;

/* ---- Any peer and the coordinator ---- */

typedef struct lsw_hello {
    bool is_agent;
    const char *software; /* LSW_VERSION */
    const char *host, *user;
    /* The rest is an agent's. */
    const char *name, *group;
    lsw_guid instance; /* the same for as long as the process lives */
    uint32_t threads;
    lsw_availability availability;
    LSW_SPAN(lsw_worker_offer) workers;
    /* What it kept from an earlier link; answer with JOB_END and REVOKE for what is not wanted.
     * It will report each attempt, those that it finished but saw no ACK for included. */
    lsw_guid farm;
    LSW_SPAN(lsw_job_id) jobs;
    lsw_attempt_ids attempts;
} lsw_hello;

typedef struct lsw_welcome {
    const char *software;
    lsw_guid farm; /* of the store; an agent that kept work of another farm drops it */
    uint32_t heartbeat_ms, silence_ms; /* for the peer's lsw_link_set_heartbeat */
} lsw_welcome;

typedef struct lsw_reply {
    uint64_t request;
    lsw_status status;
    uint64_t number;
    bool more;        /* the text goes on in another REPLY: see lsw_link_reply */
    const char *text; /* an error's message, or a CALL's JSON */
} lsw_reply;

/** UPLOAD: a body follows as the stream numbered `request`; it is answered by a REPLY once entries
 * on this link may name it by its hash. Its `hash` is unset.
 * DOWNLOAD: asks for a large body as that stream. A failure aborts the stream; no REPLY comes. */
typedef struct lsw_transfer_request {
    uint64_t request;
    lsw_hash hash;
} lsw_transfer_request;

/** FETCH asks for small bodies, and is answered by BODIES.
 * OFFER asks which bodies the store lacks, and is answered by MISSING; the others must then stay
 * until the job that is being put together has been submitted or discarded. */
typedef struct lsw_hash_request {
    uint64_t request;
    LSW_SPAN(lsw_hash) hashes;
} lsw_hash_request;

typedef struct lsw_bodies {
    uint64_t request;
    LSW_SPAN(lsw_bytes) bodies; /* in the order asked; empty for one that is lost */
} lsw_bodies;

typedef struct lsw_missing {
    uint64_t request;
    LSW_SPAN(uint32_t) indices; /* into the offer */
} lsw_missing;

/* ---- Clients and the coordinator ---- */

/** OPEN looks up `entry.channel` and is answered by CHANNEL, with a small body inline; its failure
 * is LSW_E_VERSION if only other versions exist. PUT is answered by a REPLY once durable. */
typedef struct lsw_channel_message {
    uint64_t request;
    lsw_job_id job;
    lsw_entry entry;
} lsw_channel_message;

/** Starts the link's one draft, in place of any other. JOB_CHANNELS and JOB_TASKS add to it. None
 * of them is answered: the draft keeps its first failure for JOB_SUBMIT. */
typedef struct lsw_job_open_message {
    lsw_guid token;
    lsw_job_spec spec; /* decoded, an absent text is empty and an empty list of globs is NULL */
} lsw_job_open_message;

/** Answered by a REPLY whose number is the job. A token that has made a job gives that job again,
 * on any link; one with neither job nor draft gives LSW_E_NOT_FOUND. */
typedef struct lsw_job_submit_message {
    uint64_t request;
    lsw_guid token;
} lsw_job_submit_message;

/** CANCEL is answered by a REPLY. STATUS and FOLLOW are answered by EVENTS: STATUS at once and with
 * no events; FOLLOW once there is news or the job has ended, and at the latest after a moment. */
typedef struct lsw_job_request {
    uint64_t request;
    lsw_job_id job;
    bool wants_events; /* FOLLOW only, as is the cursor */
    lsw_cursor cursor;
} lsw_job_request;

typedef struct lsw_events {
    uint64_t request;
    lsw_job_status status;
    LSW_SPAN(lsw_event_entry) events;
    lsw_cursor cursor; /* just past them */
    bool more;         /* further events are waiting already */
} lsw_events;

/** An operator's request, such as "job.list". Answered by a REPLY that holds JSON. */
typedef struct lsw_call {
    uint64_t request;
    const char *name, *json;
} lsw_call;

/* ---- Agents and the coordinator; the agent relays most of these to and from its workers ---- */

/** Comes before the job's first TASKS on each link. */
typedef struct lsw_job_start {
    lsw_job_id job;
    const char *worker;
    uint64_t task_timeout_ms; /* 0: none. The agent enforces it */
    lsw_entries shared_inputs;
} lsw_job_start;

/** Sent on a change of availability, and about once a second. */
typedef struct lsw_agent_state {
    lsw_availability availability;
    double load; /* the share of the machine's processors in use, from 0 to 1 */
    uint64_t cache_bytes;
    LSW_SPAN(lsw_running) running;
} lsw_agent_state;

/** An LSW_LEVEL_INFO message, sent at once. Warnings come with the result. */
typedef struct lsw_log_message {
    lsw_attempt_id id;
    const char *text;
} lsw_log_message;

/** From an agent to a worker, first. */
typedef struct lsw_worker_start {
    uint32_t threads;
    const char *bodies;  /* the folder that holds large inputs, named by hash */
    const char *scratch; /* the worker's own folder, where it leaves large outputs */
} lsw_worker_start;

/* ---- The link's own, which its user never sees ---- */

typedef struct lsw_stream_message {
    uint64_t stream;
    lsw_bytes bytes;   /* DATA */
    uint32_t credit;   /* CREDIT */
    lsw_status status; /* END; and CLOSE, which has no stream */
    const char *text;
} lsw_stream_message;

/* The values cross the wire, so new ones go at the end. */
#define LSW_MESSAGE_TABLE(X)                                                                       \
    X(CLOSE)                                                                                       \
    X(PING)                                                                                        \
    X(DATA)                                                                                        \
    X(CREDIT)                                                                                      \
    X(END)                                                                                         \
    X(HELLO)                                                                                       \
    X(WELCOME)                                                                                     \
    X(REPLY)                                                                                       \
    X(UPLOAD)                                                                                      \
    X(DOWNLOAD)                                                                                    \
    X(FETCH)                                                                                       \
    X(BODIES)                                                                                      \
    X(OFFER)                                                                                       \
    X(MISSING)                                                                                     \
    X(OPEN)                                                                                        \
    X(CHANNEL)                                                                                     \
    X(PUT)                                                                                         \
    X(JOB_OPEN)                                                                                    \
    X(JOB_CHANNELS)                                                                                \
    X(JOB_TASKS)                                                                                   \
    X(JOB_SUBMIT)                                                                                  \
    X(JOB_DISCARD)                                                                                 \
    X(CANCEL)                                                                                      \
    X(STATUS)                                                                                      \
    X(FOLLOW)                                                                                      \
    X(EVENTS)                                                                                      \
    X(CALL)                                                                                        \
    X(JOB_START)                                                                                   \
    X(JOB_END)                                                                                     \
    X(TASKS)                                                                                       \
    X(REVOKE)                                                                                      \
    X(RESULTS)                                                                                     \
    X(ACK)                                                                                         \
    X(STATE)                                                                                       \
    X(LOG)                                                                                         \
    X(WORKER_START)

#define LSW_MESSAGE_ENUMERATOR(name) LSW_MSG_##name,
typedef enum lsw_message_type {
    LSW_MESSAGE_TABLE(LSW_MESSAGE_ENUMERATOR) LSW_MESSAGE_COUNT
} lsw_message_type;

typedef struct lsw_message {
    lsw_message_type type;
    union {
        lsw_stream_message stream; /* CLOSE, DATA, CREDIT, END */
        lsw_hello hello;
        lsw_welcome welcome;
        lsw_reply reply;
        lsw_transfer_request transfer; /* UPLOAD, DOWNLOAD */
        lsw_hash_request hashes;       /* FETCH, OFFER */
        lsw_bodies bodies;
        lsw_missing missing;
        lsw_channel_message channel; /* OPEN, CHANNEL, PUT */
        lsw_job_open_message job_open;
        lsw_entries job_channels;
        LSW_SPAN(lsw_task_spec) job_tasks; /* decoded, a cost is finite and not negative */
        lsw_job_submit_message job_submit;
        lsw_job_request job_request; /* CANCEL, STATUS, FOLLOW */
        lsw_events events;
        lsw_call call;
        lsw_job_start job_start;
        lsw_job_id job_end;             /* the agent drops the job's worker, attempts and results */
        LSW_SPAN(lsw_assignment) tasks; /* an attempt that the agent holds already is ignored */
        /* REVOKE: the agent drops these, and reports nothing more of them.
         * ACK: these results, whatever their outcome, need not be offered again. */
        lsw_attempt_ids attempts;
        LSW_SPAN(lsw_result) results;
        lsw_agent_state state;
        lsw_log_message log;
        lsw_worker_start worker_start;
    };
} lsw_message;

const char *lsw_message_name(lsw_message_type type);

/** Appends one whole frame. A text past its limit is cut short; the caller keeps to the others. */
void lsw_message_encode(lsw_buffer *out, const lsw_message *message);

/** Holds what decoded messages point to; empty when zeroed. */
typedef struct lsw_arena {
    struct lsw_arena_block *blocks;
} lsw_arena;

/** Zeroed memory that lasts until lsw_arena_free, which leaves the arena empty. */
void *lsw_arena_alloc(lsw_arena *arena, size_t count, size_t size);
void lsw_arena_free(lsw_arena *arena);

/** Decodes a frame's payload. The message points into `payload` and `arena`. */
lsw_status lsw_message_decode(unsigned type, lsw_bytes payload, lsw_arena *arena,
                              lsw_message *message, lsw_error *error);

/** A copy that points only into `arena`, for keeping a message past its callback. */
lsw_message lsw_message_copy(const lsw_message *message, lsw_arena *arena);

#endif

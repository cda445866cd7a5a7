/* Any bytes as each kind of record that we lay out ourselves. */

#include <stdlib.h>

#include "baker/atlas/unwrap_record.h"
#include "baker/output/inspect/records.h"
#include "baker/passes/passes.h"
#include "baker/passes/task/task_params.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    lsw_error error;
    for (const lsw_record_kind *kind = lsw_record_kinds; kind->extension != NULL; kind++) {
        if (kind->decode != lsw_inspect_texture) {
            lsw_inspection record = {bytes, size, json_object(), .detailed = true};
            kind->decode(&record, &error);
            json_decref(record.report);
        }
    }
    lsw_tmap_spans spans = {0};
    lsw_tmap_index(bytes, size, &spans, &error);
    free(spans.items);
    lsw_task_params params;
    lsw_task_params_read(lsw_passes, bytes, size, &params, &error);
    lsw_task_params_free(&params);
    lsw_unwrap_request request = {&(lsw_mesh){.triangle_count = 4}, .atlas_size = 256};
    lsw_unwrapped unwrapped;
    if (lsw_unwrapped_read(bytes, size, &request, &unwrapped)) {
        lsw_unwrapped_free(&unwrapped);
    }
    return 0;
}

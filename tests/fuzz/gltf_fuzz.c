/* Any bytes as a glTF or GLB file: through the import, the unwrapper and scene.glb, and in again.
 */

#include <stdlib.h>
#include <string.h>

#include "baker/job/job_file.h"
#include "baker/output/export/scene_glb.h"
#include "common/hash.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

/* A member of an object, or with no key an element of an array. */
typedef struct slot {
    json_t *holder, *value;
    const char *key;
    size_t index;
} slot;

typedef LSW_LIST(slot) slot_list;

static void list_slots(json_t *holder, slot_list *slots)
{
    for (size_t i = 0; i < json_array_size(holder); i++) {
        LSW_PUSH(slots, (slot){holder, json_array_get(holder, i), NULL, i});
        list_slots(json_array_get(holder, i), slots);
    }
    for (void *at = json_object_iter(holder); at != NULL; at = json_object_iter_next(holder, at)) {
        LSW_PUSH(slots, (slot){holder, json_object_iter_value(at), json_object_iter_key(at), 0});
        list_slots(json_object_iter_value(at), slots);
    }
}

static void change_a_slot(const slot_list *slots, uint64_t *random)
{
    static const double numbers[] = {0,    1,    2,    3,     4,     5,         6,    8,
                                     12,   -1,   0.5,  1e-30, 1e11,  1e38,      5120, 5121,
                                     5122, 5123, 5125, 5126,  65535, 4294967294};
    slot target = slots->items[lsw_random(random) % slots->count];
    slot donor = slots->items[lsw_random(random) % slots->count];
    uint64_t kind = lsw_random(random) % 8;
    if (kind == 0) {
        json_object_del(target.holder, target.key != NULL ? target.key : "");
        json_array_remove(target.holder, target.index);
        return;
    }
    json_t *value = kind > 2 && json_is_number(target.value)
                        ? json_real(numbers[lsw_random(random) % LSW_COUNT(numbers)])
                        : json_deep_copy(donor.value);
    if (target.key == NULL) {
        json_array_set_new(target.holder, target.index, value);
    } else {
        json_object_set_new(target.holder, kind == 1 && donor.key ? donor.key : target.key, value);
    }
}

/* Changed bytes seldom leave valid JSON, so most changes are made to its tree instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    uint64_t random = seed;
    json_t *root = seed % 4 != 0 ? json_loadb((const char *)bytes, size, 0, NULL) : NULL;
    slot_list slots = {0};
    list_slots(root, &slots);
    char *text = NULL;
    if (slots.count > 0) {
        change_a_slot(&slots, &random);
        text = json_dumps(root, JSON_COMPACT);
    }
    if (text != NULL && strlen(text) <= room) {
        size = strlen(text);
        memcpy(bytes, text, size);
    } else {
        size = LLVMFuzzerMutate(bytes, size, room);
    }
    free(text);
    free(slots.items);
    json_decref(root);
    return size;
}

static void write_and_import_again(lsw_scene *scene, const lsw_settings *settings)
{
    lsw_error error;
    lsw_layout layout;
    lsw_scene_glb glb;
    if (lsw_layout_make(scene, settings, NULL, &layout, &error) == LSW_OK &&
        lsw_scene_glb_make(settings, scene, &layout, &glb, &error) == LSW_OK) {
        lsw_scene again;
        lsw_buffer file = lsw_glb_join(&glb.file);
        lsw_scene_import_gltf(settings, file.bytes, file.size, &again, &error);
        lsw_buffer_free(&file);
        lsw_scene_free(&again);
        lsw_scene_glb_free(&glb);
    }
    lsw_layout_free(&layout);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    lsw_error error;
    lsw_settings settings;
    if (lsw_settings_read(NULL, NULL, 0, &settings, &error) != LSW_OK) {
        abort();
    }
    settings.unit_scale = size % 2 == 0 ? 1 : 0.5F;
    settings.texels_per_meter = 8;
    settings.atlas_size = 16;
    settings.max_texels = 20000;
    lsw_scene scene;
    if (lsw_scene_import_gltf(&settings, bytes, size, &scene, &error) == LSW_OK) {
        write_and_import_again(&scene, &settings);
    }
    lsw_scene_free(&scene);
    lsw_settings_free(&settings);
    return 0;
}

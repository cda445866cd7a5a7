#include "protocol/passes/order.h"

#include "protocol/scene/fields.h"

void lsw_order_put(lsw_buffer *out, const lsw_order *order)
{
    lsw_put_u32(out, order->pass);
    lsw_put_guid(out, order->world);
    lsw_put_bytes(out, order->origin, sizeof order->origin);
    lsw_put_f32(out, order->max_albedo);
    lsw_put_u32(out, order->samples);
    lsw_put_u32(out, order->bounces);
    lsw_put_u32(out, order->seed);
    lsw_put_vec3(out, order->cache_bounds.low);
    lsw_put_vec3(out, order->cache_bounds.high);
    lsw_put_u32(out, order->cache_cells);
    lsw_put_u32(out, order->share);
    lsw_put_u32(out, order->share_count);
    LSW_PUT_LIST(out, &order->stretches);
    lsw_put_u32(out, order->filter);
    lsw_put_u32(out, order->padding);
    lsw_put_u8(out, order->direction);
    lsw_put_f32(out, order->ao_distance);
    lsw_put_u8(out, order->debug);
    lsw_put_guid(out, order->debug_mapping);
    lsw_put_u32(out, order->debug_x);
    lsw_put_u32(out, order->debug_y);
}

lsw_status lsw_order_read(const void *bytes, size_t size, lsw_order *order, lsw_error *error)
{
    lsw_reader reader = lsw_reader_of(bytes, size, error);
    lsw_reader *in = &reader;
    *order = (lsw_order){.pass = (lsw_pass)lsw_get_index(in, LSW_PASS_COUNT, "pass")};
    order->world = lsw_get_guid(in, "world");
    for (size_t axis = 0; axis < 3; axis++) {
        order->origin[axis] = lsw_get_finite_f64(in, "origin");
    }
    order->max_albedo = lsw_get_finite(in, "max_albedo");
    order->samples = lsw_get_index(in, (1U << 24) + 1, "samples");
    lsw_reader_require(in, order->samples > 0, "samples", "is zero");
    order->bounces = lsw_get_index(in, 1025, "bounces");
    order->seed = lsw_get_u32(in, "seed");
    order->cache_bounds.low = lsw_get_vec3(in, "cache_bounds");
    order->cache_bounds.high = lsw_get_vec3(in, "cache_bounds");
    order->cache_cells = lsw_get_index(in, LSW_MAX_CACHE_CELLS + 1, "cache_cells");
    order->share = lsw_get_u32(in, "share");
    order->share_count = lsw_get_u32(in, "share_count");
    lsw_reader_require(in, order->share < order->share_count, "share", "is out of range");
    LSW_GET_LIST(in, &order->stretches, "stretches");
    order->filter = (lsw_filter)lsw_get_index(in, LSW_FILTER_OIDN + 1, "filter");
    order->padding = lsw_get_index(in, 1025, "padding");
    order->direction = lsw_get_u8(in, "direction") != 0;
    order->ao_distance = lsw_get_finite(in, "ao_distance");
    order->debug = lsw_get_u8(in, "debug") != 0;
    order->debug_mapping = lsw_get_guid(in, "debug_mapping");
    order->debug_x = lsw_get_u32(in, "debug_x");
    order->debug_y = lsw_get_u32(in, "debug_y");
    return lsw_reader_finish(in) == LSW_OK ? LSW_OK
                                           : lsw_error_wrap(error, "a lighting task's parameters");
}

#ifndef LSW_CLIENT_COLLECT_PREVIEW_VIEWPOINT_H
#define LSW_CLIENT_COLLECT_PREVIEW_VIEWPOINT_H

#include "client/collect/preview/sketch.h"

/** The scene's own camera with an aspect ratio; not `present` if it has none that is usable. */
lsw_camera lsw_scene_camera(const lsw_description *description);

/** The view that shows most of the lit space. */
lsw_camera lsw_find_viewpoint(const lsw_sketch *sketch, unsigned threads);

#endif

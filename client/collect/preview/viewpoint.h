#ifndef LSW_CLIENT_COLLECT_PREVIEW_VIEWPOINT_H
#define LSW_CLIENT_COLLECT_PREVIEW_VIEWPOINT_H

#include "client/collect/atlas.h"

/** The scene's camera or, without one, the view that shows most of the lit space. */
lsw_camera lsw_choose_camera(const lsw_description *description, const lsw_atlas *atlas,
                             unsigned threads);

#endif

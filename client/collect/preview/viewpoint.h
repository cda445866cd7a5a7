#ifndef LSW_CLIENT_COLLECT_PREVIEW_VIEWPOINT_H
#define LSW_CLIENT_COLLECT_PREVIEW_VIEWPOINT_H

#include "client/collect/atlas.h"

/** The scene's own camera with an aspect ratio; not `present` if it has none that is usable. */
lsw_camera lsw_scene_camera(const lsw_description *description);

typedef struct lsw_viewpoints lsw_viewpoints;

/** Draws many views, which needs no light. */
lsw_viewpoints *lsw_viewpoints_survey(const lsw_description *description);

/** The one that shows most of the lit space, going by one page. */
lsw_camera lsw_viewpoints_choose(lsw_viewpoints *work, const lsw_description *description,
                                 const lsw_atlas *atlas);

/** Takes NULL too. */
void lsw_viewpoints_free(lsw_viewpoints *work);

#endif

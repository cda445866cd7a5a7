#ifndef LSW_COMMON_IMAGE_EXR_READ_H
#define LSW_COMMON_IMAGE_EXR_READ_H

#include "common/image/image.h"

/** The part of lsw_image_read that knows EXR. Free the pixels even after a failure. */
lsw_status lsw_exr_read(const char *path, lsw_image *image, lsw_error *error);

#endif

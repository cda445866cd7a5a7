program_sources += files('deflate.c', 'exr_write.c', 'png_write.c')

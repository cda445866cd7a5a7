support_sources += files('support.c')
support_sources += files('process.c')
support_sources += files('layout_survey.c', 'mesh_builder.c', 'scene_builder.c')
support_sources += files('peer.c')

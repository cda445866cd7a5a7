subdir('records')
subdir('scene')

subdir('lighting')

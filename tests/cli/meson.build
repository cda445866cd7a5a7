test_programs += {'cli': files('option_test.c', 'task_file_test.c')}

test_programs += {'cli': files('option_test.c')}

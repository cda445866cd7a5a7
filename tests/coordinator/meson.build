test_programs += {
  'coordinator': files('audit.c', 'history_test.c', 'scheduler_test.c', 'world.c'),
}

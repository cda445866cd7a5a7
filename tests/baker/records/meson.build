test_programs += {'records': files(
  'columns_test.c', 'fixture.c', 'golden_test.c', 'inputs_test.c', 'inspect_test.c',
  'passes_test.c', 'round_trip_test.c',
)}

test_programs += {
  'farm': files(
    'access_test.c', 'fixture.c', 'jobs_test.c', 'recovery_test.c', 'same_bytes_test.c',
    'sharing_test.c', 'store_test.c', 'upgrade_test.c',
    'backup_test.c', 'full_store_test.c', 'privacy_test.c',
    'status_test.c', 'steering_test.c', 'joining_test.c', 'shipping_test.c',
    'autoscale_test.c', 'preparation_test.c',
  ),
}

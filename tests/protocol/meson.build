test_programs += {
  'protocol': files(
    'caller.c', 'codec_test.c', 'handshake_test.c', 'link_test.c', 'spelling_test.c',
    'stack_test.c', 'strangers_test.c',
  ),
}

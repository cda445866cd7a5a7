core_sources += files(
  'channel/name.c',
  'codec/arena.c', 'codec/copy.c', 'codec/decode.c', 'codec/encode.c', 'codec/schema.c',
  'command.c',
  'link/address.c', 'link/connect.c', 'link/key.c', 'link/link.c', 'link/stream.c', 'link/tls.c',
  'link/transfer.c',
)
subdir('records')
subdir('scene')

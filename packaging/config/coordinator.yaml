# For `lightswarm coordinator start --config FILE`. Each flag of that command is a key here.

store: /var/lib/lightswarm

# Loopback serves this machine alone. For a farm, listen on 0.0.0.0:7440.
listen: 127.0.0.1:7440

# The dashboard. Any address but loopback also needs http_token_file.
http: 127.0.0.1:7441

# Cached results and ended jobs make way, oldest first, to stay within these.
# max_size: 200GiB
# max_age: 30d

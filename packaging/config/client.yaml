# Saved as ~/.config/lightswarm/client.yaml, this names the farm for every command.

coordinator: farm.example:7440
key_file: farm.key # beside this file

# Runs the command whose pieces are the arguments.
IFS=
command="$*"
set --
IFS=$' \t\n'
eval "$command"

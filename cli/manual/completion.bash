# Completion of the juml command for bash. The build fills in these tables at the end of the file.
_juml_commands='' _juml_estimators=''
_juml_learners=''          # the commands that take an estimator
declare -gA _juml_flags=() # by topic, which is a command or an estimator
declare -gA _juml_words=() # by topic and flag, for each flag that needs a value: its words, with | between
declare -gA _juml_files=() # likewise, if the value may be a file

# Offers the words of $2 that begin with $1, and no files.
_juml_offer() {
    compopt +o default
    mapfile -t COMPREPLY < <(compgen -W "$2" -- "$1")
}

# Bash passes the word that is being typed and the one before it. An empty reply makes it offer files.
_juml() {
    local IFS=$' \t\n' typed=$2 flag=$3 command=${COMP_WORDS[1]} estimator='' word topic
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _juml_offer "$typed" "$_juml_commands help --help --version"
        return
    elif [[ $command == help ]]; then
        _juml_offer "$typed" "$_juml_commands $_juml_estimators"
        return
    fi
    [[ "$_juml_commands " == *" $command "* ]] || return 0

    local is_learner=''
    [[ "$_juml_learners " != *" $command "* ]] || is_learner=yes
    for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
        [[ ! $is_learner || $estimator || "$_juml_estimators " != *" $word "* ]] || estimator=$word
    done

    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]} # bash splits --flag=value in three
    for topic in "$command" ${estimator:+"$estimator"}; do
        [[ ${_juml_words[$topic$flag]+set} ]] || continue
        _juml_offer "$typed" "${_juml_words[$topic$flag]//|/ }"
        [[ ! ${_juml_files[$topic$flag]-} ]] || compopt -o default
        return
    done

    if [[ $typed == -* ]]; then
        _juml_offer "$typed" "${_juml_flags[$command]} ${estimator:+${_juml_flags[$estimator]-}} --help"
    elif [[ $is_learner && ! $estimator ]]; then
        _juml_offer "$typed" "$_juml_estimators"
    fi
}

complete -o default -F _juml juml


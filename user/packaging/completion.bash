# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Commands, options and their choices are read from --help, and event names
# from "taskpmu list", so this follows the program and the machine.

# Offer the lines of standard input that start with $1, each after the text $2.
_taskpmu_offer() {
	local word

	while IFS= read -r word; do
		[[ ! $word || $word != "$1"* ]] || COMPREPLY+=("${2-}$word")
	done
}

# Complete the last item of a list, from the names that "taskpmu list $@" prints.
_taskpmu_names() {
	local item=${cur##*[,\{]} model=() i

	for ((i = 2; i < cword - 1; i++)); do
		[[ $command != @(list|plan) || ${words[i]} != --cpu ]] || model=(--cpu "${words[i + 1]}")
	done
	_taskpmu_offer "$item" "${cur%"$item"}" < <(
		"$program" list --names "${model[@]}" "$@" 2>/dev/null
		[[ $# != 0 || $item != *:* ]] || printf '%s\n' "${item%:*}":{u,k,uk}
	)
	__ltrim_colon_completions "$cur"
}

# Complete the value of the option whose line of --help is $1.
_taskpmu_value() {
	local choices='([a-z0-9-]+, )*[a-z0-9-]+ or [a-z0-9-]+'

	case $1 in
	*--event=* | *--events=* | *--held=* | *--allow=*) _taskpmu_names ;;
	*--metrics=*) _taskpmu_names --sets ;;
	*--cpu=MODEL*) _taskpmu_names --cpus ;;
	*--pid=* | *--tid=*) _pids ;;
	*--user=*) _taskpmu_offer "${cur##*,}" "${cur%"${cur##*,}"}" < <(compgen -u) ;;
	*--cgroup=*)
		_taskpmu_offer "${cur##*,}" "${cur%"${cur##*,}"}" < <(find /sys/fs/cgroup -type d \
			-printf '/%P\n' \( -name '*.service' -o -name '*.slice' \) -printf '%f\n' 2>/dev/null)
		;;
	*--from=*)
		_taskpmu_offer "$cur" < <(sed -n '/^Formats:/,/^$/s/^  //p' <<<"$help" |
			sed 's/  .*//; s/, /\n/g')
		;;
	*'=FILE '* | *'=DIR '*) _filedir ;;
	*)
		[[ $1 =~ $choices ]] &&
			_taskpmu_offer "$cur" < <(sed 's/, \| or /\n/g' <<<"${BASH_REMATCH[0]}")
		;;
	esac
}

# Print the line of --help for the option $1, if that takes a value.
_taskpmu_takes_value() {
	[[ $1 =~ ^--?[a-zA-Z][a-z0-9-]*$ ]] &&
		grep -Em1 -- "^  ($1, --[a-z-]+|(-., |    )$1)=" <<<"$help"
}

_taskpmu() {
	# shellcheck disable=SC2034 # set by _init_completion
	local cur prev words cword split program command help line i

	_init_completion -s -n : || return
	program=${words[0]/#\~/$HOME} command=${words[1]}
	if ((cword == 1)) || [[ $cword == 2 && $command == help ]]; then
		_taskpmu_offer "$cur" < <(
			"$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
			((cword > 1)) || printf '%s\n' help --help --version
		)
		return
	fi
	if [[ $cword == 2 && $command == perf ]]; then
		_taskpmu_offer "$cur" <<<stat
		return
	fi
	# With these margins, argp gives each option one line.
	help=$(ARGP_HELP_FMT=rmargin=500,opt-doc-col=40 "$program" help "$command" 2>/dev/null) || return

	# What follows the options is the counted command, and has its own completion.
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- && ${help%%$'\n\n'*} == *COMMAND* ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	if line=$(_taskpmu_takes_value "$prev"); then
		_taskpmu_value "$line"
	elif [[ $cur == -* ]]; then
		_taskpmu_offer "$cur" < <(sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p' <<<"$help")
	elif [[ $command == list ]]; then
		_taskpmu_names
	else
		_filedir
	fi
}

complete -F _taskpmu taskpmu

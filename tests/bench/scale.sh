#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# What "taskpmu dump" costs as the number of tasks grows. It runs in the arm64
# guest with one CPU, where a nanosecond is an instruction.
set -e

echo 100000 >/proc/sys/kernel/threads-max
mkfifo hold ready
exec 3<>hold 4<>ready

dump="taskpmu dump -f csv -o out"
format='%8s %12s %12s %9s %11s %14s\n'
# shellcheck disable=SC2059
printf "$format" Threads User Kernel 'Per row' 'Memory/KiB' 'Longest delay'
threads=0
for more in 2000 4000 6000 8000; do
	threads $more hold <&3 >&4 &
	read -r _ <&4
	threads=$((threads + more))

	# shellcheck disable=SC2086 # a command with its arguments
	gauge sh -c "taskpmu start && $dump && taskpmu stat -p $! -o out -- true && taskpmu stop" \
		>gauged 2>log
	delay=$(tail -1 gauged | cut -d ' ' -f 2)

	taskpmu start >log 2>&1
	# shellcheck disable=SC2086
	gauge $dump >gauged 2>log
	read -r memory _ <gauged
	# shellcheck disable=SC2086
	taskpmu stat -f perf -o cost -- $dump 2>log
	taskpmu stop >log 2>&1

	rows=$(grep -c ^task, out)
	[ "$rows" -gt $threads ]
	user=$(awk -F , '$3 == "instructions:u" { print $1 }' cost)
	kernel=$(awk -F , '$3 == "instructions:k" { print $1 }' cost)
	# shellcheck disable=SC2059
	printf "$format" $threads "$user" "$kernel" $(((user + kernel) / rows)) "$memory" "$delay"
done

# SPDX-License-Identifier: GPL-2.0-only
"""What every command's flags have in common: refusals, abbreviations and help."""
import os
import re
import subprocess

import cli_case


class Options(cli_case.FolderCase):
    def test_a_refusal_names_the_word(self):
        for argv, message in [
            ("stat --evnts cycles", "unknown option '--evnts'; did you mean --events?"),
            ("stat --unheard-of -qa", "unknown option '--unheard-of'"),
            ("stat --c", "unknown option '--c'"),
            ("stat --all=1", "--all takes no value"),
            ("stat --by", "--by needs a value"),
            ("stat -ae", "-ae needs a value"),
            ("stat -aq", "unknown option '-q'"),
            ("stat --all-col -qa", "unknown option '-q'"),
            ("import file --form", "--form needs a value"),
            ("import --usage", "unknown option '--usage'"),
            ("top --passes", "for --passes use 'taskpmu stat -a'"),
        ]:
            with self.subTest(argv):
                self.refused(message, *argv.split())

    def test_windows_that_cannot_work_are_refused(self):
        os.mkfifo(self.folder / "fifo")
        fifo = "--control fifo:fifo"
        for argv, message, status in [
            ("-D -1 true", "-D -1 needs --control", 2),
            ("-D -2 true", "-D needs milliseconds", 2),
            ("--interval-count 2 true", "needs -I", 2),
            ("--warmup 1 -a", "--warmup needs a command", 2),
            ("--pre a --pre b true", "given twice", 2),
            ("--by region -D 5 true", "cannot be divided", 2),
            ("--by function --timeout 5 true", "cannot be divided", 2),
            ("-a --passes --window 5 --timeout 5", "give one", 2),
            (f"-a --passes {fifo}", "needs a command", 2),
            (f"{fifo},fifo true", "another for acknowledgements", 2),
            ("--control pipe true", "takes fifo:", 2),
            ("--control fifo: true", "takes fifo:", 2),
            ("--control fd:x true", "whole number", 2),
            ("--control fd:77 true", "not open for reading", 1),
            (f"{fifo}.absent true", "mkfifo", 1),
            ("--control fifo:/dev/null true", "not a FIFO", 1),
        ]:
            with self.subTest(argv):
                self.taskpmu("stat", *argv.split(), status=status)
                self.assertIn(message, self.stderr)

    def test_later_flags_leave_abbreviations_alone(self):
        for argv, message in [("stat --ti x", "-t needs"), ("stat --inter x", "-I needs"),
                              ("stat --wa=x", "--wait needs"), ("stat --co=x", "takes no value"),
                              ("record --d set true", "name the workload")]:
            with self.subTest(argv):
                self.refused(message, *argv.split())

    def test_flags_end_at_a_command_but_not_at_a_file(self):
        self.refused("--children needs -p", "stat", "--child", "true", "--unheard-of")
        self.refused("do not go with --sample", "compare", "--strict", "--sa", "1", "true", "-q")
        self.refused("unknown option '-q'", "compare", "one", "other", "-q")

    def test_help_fits_a_terminal(self):
        for command in re.findall(r"^  ([a-z]+)   *[A-Z]", self.taskpmu("help"), re.M):
            with self.subTest(command):
                text = self.taskpmu("help", command)
                self.assertNotRegex(text, r"(?m)^.{80}| $")
                self.assertNotRegex(text.partition("\nExample")[2], r"\n\S")

    def test_help_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "w") as full:
            run = subprocess.run([os.environ["TASKPMU"], "stat", "-h"], stdout=full,
                                 stderr=subprocess.PIPE, text=True)
        self.assertEqual(run.returncode, 1)
        self.assertIn("cannot write to standard output", run.stderr)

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

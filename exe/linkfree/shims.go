package linkfree

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/payload"
	"nodewheel/internal/shebang"
)

// A shell is one of the three for which npm writes a shim: cmd.exe, PowerShell, and the sh of Git for Windows.
type shell struct {
	suffix   string
	script   string // takes the lines that set variables, and then the command
	setting  string // takes a variable's name and value
	variable string // takes a name, and gives its value as one word
	beside   func(relative string) string
}

var shells = []shell{{
	suffix: ".cmd",
	// Outside a subroutine, %~dp0 is wrong when the shim was found on PATH under a quoted name. The jump to
	// no label ends the batch file before the command starts, so that Ctrl-C asks no question afterwards.
	script: "@echo off\r\ngoto start\r\n:folder\r\nset \"dp0=%%~dp0\"\r\nexit /b\r\n:start\r\n" +
		"setlocal\r\ncall :folder\r\n" +
		"endlocal & goto #none# 2>nul || title %%COMSPEC%% & %s%s %%*\r\n",
	setting: `set "%s=%s" & `, variable: `"%%%s%%"`,
	beside: func(relative string) string {
		return `"%dp0%\` + strings.NewReplacer("/", `\`, "%", "%%").Replace(relative) + `"`
	},
}, {
	suffix:  ".ps1",
	script:  "%sif ($MyInvocation.ExpectingInput) { $input | & %s $args } else { & %[2]s $args }\nexit $LASTEXITCODE\n",
	setting: "$env:%s = '%s'\n", variable: "$env:%s",
	beside: func(relative string) string {
		return `"$PSScriptRoot/` + regexp.MustCompile("[$`“”„]").ReplaceAllString(relative, "`$0") + `"`
	},
}, {
	script:  "#!/bin/sh\nhere=$(dirname \"$(printf %%s \"$0\" | tr '\\\\' /)\")\n%sexec %s \"$@\"\n",
	setting: "export %s=%s\n", variable: `"${%s:-node}"`,
	beside: func(relative string) string {
		return `"$here/` + regexp.MustCompile("[$`]").ReplaceAllString(relative, `\$0`) + `"`
	},
}}

// NodeShim stands in for a link to a Node script, given relative to it. Like the link, it is a script for Node too:
// apps also fork what they find in .bin.
func NodeShim(script string) string {
	return "#!/usr/bin/env node\nrequire(\"node:module\").runMain((process.argv[1] = require.resolve(" + quote(script) + ")));\n"
}

// writeShims stands in for a link in .bin. Unlike npm's, the shims run a script on the Node that ships,
// whichever is on the user's PATH.
func (l *Layout) writeShims(at, command string) error {
	found := l.below(command)
	if len(found) != 1 || found[0].Source == "" {
		return nil // npm, too, skips a command that is no file.
	}
	line, err := shebang.Read(found[0].Source)
	if err != nil {
		return err
	}
	settings, interpreter := plainWords(line.Settings...), plainWords(append([]string{line.Program}, line.Args...)...)
	if len(interpreter) == 0 && canRun(found[0]) {
		interpreter = []string{"node"}
	}
	for _, shell := range shells {
		if shell.suffix != "" && !l.options.Windows {
			continue
		}
		beside := func(file string) string { return shell.beside(path.Clean(relativeTo(at, file))) }
		words := append(slices.Clone(interpreter), beside(l.moved(command)))
		runsOnNode := shebang.Line{Program: words[0]}.StartsNode()
		isForUnix, isPlain := shell.suffix == "", len(settings)+len(line.Args) == 0
		switch {
		case runsOnNode && l.options.Node != "":
			words[0] = beside(l.options.Node)
		case runsOnNode && isForUnix && isPlain:
			l.write(at, NodeShim(relativeTo(at, l.moved(command))))
			continue
		case runsOnNode:
			words[0] = fmt.Sprintf(shell.variable, payload.AppNodeEnv)
		}
		var lines string
		for _, setting := range settings {
			name, value, _ := strings.Cut(setting, "=")
			lines += fmt.Sprintf(shell.setting, name, value)
		}
		l.write(at+shell.suffix, fmt.Sprintf(shell.script, lines, strings.Join(words, " ")))
	}
	return nil
}

// plainWord is what all three shells take as text.
var plainWord = regexp.MustCompile(`^[\w./:=+-]+$`)

// plainWords leaves out the words of a #! line that a shell would take for more than text.
func plainWords(words ...string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !plainWord.MatchString(word) })
}

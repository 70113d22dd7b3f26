package proc

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"nodewheel/internal/sys"
)

// lineVariable carries a batch file's command line. cmd.exe expands a variable once, so a % in its
// value stays text. In the command line itself, nothing escapes one.
const lineVariable = "NODEWHEEL_BATCH_LINE"

// spellLine writes the command line for whatever cmd.exe will read: a line of the shell, or a batch
// file such as npm.cmd. The quoting that os/exec does would let an argument's & start another command.
func spellLine(cmd *exec.Cmd) error {
	shell := sys.Shell("")
	shell = shell[:len(shell)-1]
	last := len(cmd.Args) - 1
	line := cmd.Args[last]
	switch suffix := strings.ToLower(filepath.Ext(cmd.Path)); {
	case suffix == ".cmd" || suffix == ".bat":
		words, err := quoteForBatch(append([]string{cmd.Path}, cmd.Args[1:]...))
		if err != nil {
			return err
		}
		cmd.Path, line = shell[0], "%"+lineVariable+"%"
		cmd.Env = append(cmd.Env, lineVariable+"="+strings.Join(words, " "))
	case !slices.Equal(cmd.Args[:last], shell):
		return nil
	}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	// /v:off keeps a ! as text, and /q keeps a batch file's own lines out of its output.
	cmd.SysProcAttr.CmdLine = fmt.Sprintf(`"%s" /v:off /q %s "%s"`, shell[0], strings.Join(shell[1:], " "), line)
	return nil
}

func quoteForBatch(args []string) (words []string, err error) {
	for _, arg := range args {
		if strings.ContainsAny(arg, "\"\r\n") {
			return nil, fmt.Errorf("%s is a batch file, which cannot safely take the argument %q", args[0], arg)
		}
		// Backslashes before the closing quote would escape it.
		trailing := arg[len(strings.TrimRight(arg, `\`)):]
		words = append(words, `"`+arg+trailing+`"`)
	}
	return words, nil
}

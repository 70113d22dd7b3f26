// Package sign has the user's own command sign the Windows and macOS programs in finished wheels, and writes those
// wheels anew. It checks that a certificate has signed each program and that no code has changed, but not who signed.
package sign

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/proc"
	"nodewheel/internal/progress"
	"nodewheel/internal/sys"
	"nodewheel/wheel/archive"
)

// A Signer is a shell command that signs {file} in place. It may use {name}, the program's name without a suffix.
type Signer struct {
	Command string
	Dir     string // where it runs
}

// A Program is one that has been signed.
type Program struct {
	Wheel       string `json:"wheel"`
	Member      string `json:"member"`
	Timestamped bool   `json:"timestamped"`
}

// Sign writes the wheel into stage with its programs signed, and lists them. If all were signed before, it writes nothing.
func (s Signer) Sign(ctx context.Context, w Wheel, stage string) (signed []Program, err error) {
	scratch, err := os.MkdirTemp(stage, "signing-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	var changed []archive.File
	err = w.eachUnsigned(func(member string, data []byte, unsigned program) error {
		defer progress.Start(ctx, fmt.Sprintf("sign %s for %s", path.Base(member), w.Platform), 0).End()
		file := filepath.Join(scratch, fmt.Sprint(len(signed)), path.Base(member))
		after, err := s.run(ctx, file, data)
		if err != nil {
			return err
		}
		result, err := readProgram(after, w.Platform)
		switch {
		case err != nil || !result.holds(unsigned):
			return errors.New("the signing command left another program in its place, or changed its code; " +
				"it may only add a signature")
		case !result.isSigned():
			return errors.New("the signing command succeeded, but no certificate has signed the file; " +
				"it must sign {file} in place, and not ad hoc")
		}
		signed = append(signed, Program{Wheel: w.name(), Member: member, Timestamped: result.hasTimestamp()})
		changed = append(changed, archive.File{Name: member, Source: file})
		record := w.Provenance.Runtime
		if record.Foreign && member == record.Executable {
			// The SBOM gives the hash of another tool's executable, and signing has changed that.
			name, bill, err := w.readBill()
			changed = append(changed, archive.File{Name: name, Data: bytes.ReplaceAll(bill, digest(data), digest(after))})
			return err
		}
		return nil
	})
	if err != nil || len(signed) == 0 {
		return nil, err
	}
	_, err = archive.Rewrite(ctx, w.Path, stage, changed)
	return signed, err
}

func digest(data []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(data)) }

// run returns what the command makes of a program, which it gets as file.
func (s Signer) run(ctx context.Context, file string, data []byte) ([]byte, error) {
	if err := files.Write(file, bytes.NewReader(data), 0o755); err != nil {
		return nil, err
	}
	env := []string{"NODEWHEEL_SIGN_FILE=" + file, "NODEWHEEL_SIGN_NAME=" + strings.TrimSuffix(filepath.Base(file), ".exe")}
	line := asVariable(asVariable(s.Command, "{file}", "NODEWHEEL_SIGN_FILE"), "{name}", "NODEWHEEL_SIGN_NAME")
	if _, err := (proc.Command{Args: sys.Shell(line), Dir: s.Dir, Env: env, Logged: true}).Output(ctx); err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}

// asVariable has the shell take a placeholder's value from a variable, so that no path is read as a command. It is one
// word, whether or not the user has quoted it.
func asVariable(line, placeholder, name string) string {
	word := `"${` + name + `}"`
	if runtime.GOOS == "windows" {
		word = `"%` + name + `%"`
	}
	return strings.NewReplacer(`"`+placeholder+`"`, word, `'`+placeholder+`'`, word, placeholder, word).Replace(line)
}

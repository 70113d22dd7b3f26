package proc

import (
	"bytes"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/acarl005/stripansi"

	"nodewheel/internal/progress"
)

// A lineReporter passes a program's output to the progress reporter, a line at a time.
type lineReporter struct {
	ctx context.Context

	mutex   sync.Mutex
	partial []byte
	timer   *time.Timer
}

// patience is how long an unfinished line is held back. A program that hangs may never finish it.
const patience = time.Second

func (r *lineReporter) Write(text []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	whole := bytes.LastIndexByte(text, '\n') + 1
	if whole > 0 {
		r.partial = append(r.partial, text[:whole]...)
		r.report()
	}
	r.partial = append(r.partial, text[whole:]...)
	if len(r.partial) > 0 && r.timer == nil {
		r.timer = time.AfterFunc(patience, r.flush)
	}
	return len(text), nil
}

func (r *lineReporter) flush() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.report()
}

func (r *lineReporter) report() {
	for line := range strings.Lines(plain(string(r.partial))) {
		progress.Output(r.ctx, strings.TrimSuffix(line, "\n"))
	}
	if r.timer != nil {
		r.timer.Stop()
	}
	r.partial, r.timer = nil, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// plain makes a program's output fit for a log: no passwords, no colours, and a line for each that was drawn over.
func plain(output string) string { return HidePasswords(lineEnds.Replace(stripansi.Strip(output))) }

// saveLog returns the file that it wrote, or "": the failure itself matters more than a log that cannot be kept.
func saveLog(output string) string {
	if strings.TrimSpace(output) == "" {
		return ""
	}
	file, err := os.CreateTemp("", "nodewheel-*.log")
	if err != nil {
		return ""
	}
	defer file.Close()
	if _, err := file.WriteString(plain(output)); err != nil {
		return ""
	}
	return file.Name()
}

package cli

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"nodewheel/internal/progress"
)

// A display shows progress: a bar for each running step on a terminal, and plain lines in a log.
type display struct {
	out            *os.File
	quiet, verbose bool

	mutex sync.Mutex
	bars  *mpb.Progress // nil while no bar has been drawn
}

func newDisplay(out *os.File, quiet, verbose bool) *display {
	return &display{out: out, quiet: quiet, verbose: verbose}
}

func (d *display) Start(name string, total int64) progress.Step {
	s := &step{display: d, name: printable(name), total: total, began: time.Now()}
	switch {
	case d.quiet:
	case isTerminal(d.out):
		s.bar = d.addBar(s.name, total)
	default:
		d.line(name)
	}
	return s
}

func (d *display) addBar(name string, total int64) *mpb.Bar {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars == nil {
		d.bars = mpb.New(mpb.WithOutput(d.out), mpb.WithWidth(30))
	}
	label := mpb.PrependDecorators(decor.Name(name, decor.WCSyncSpaceR))
	// Both kinds start without a total, so that reaching it does not end a step that has more to do.
	if total == 0 {
		return d.bars.New(0, mpb.SpinnerStyle().PositionLeft(), label, mpb.AppendDecorators(decor.Elapsed(decor.ET_STYLE_GO)))
	}
	bar := d.bars.New(0, mpb.BarStyle(), label, mpb.AppendDecorators(decor.Percentage()))
	bar.SetTotal(total, false)
	return bar
}

func (d *display) Detail(line string) {
	if d.verbose {
		d.line("  " + line)
	}
}

func (d *display) Output(line string) {
	inLog := !isTerminal(d.out) && !d.quiet
	if d.verbose || inLog {
		d.line("  | " + line)
	}
}

// line prints above the bars.
func (d *display) line(text string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars != nil {
		fmt.Fprintln(d.bars, forOutput(d.out, text))
	} else {
		fmt.Fprintln(d.out, forOutput(d.out, text))
	}
}

// settle ends the bars, so that what is printed next is not drawn over.
func (d *display) settle() {
	if d == nil {
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars != nil {
		d.bars.Shutdown()
		d.bars = nil
	}
}

type step struct {
	display *display
	name    string
	total   int64
	began   time.Time
	bar     *mpb.Bar

	done, logged atomic.Int64
}

// logEvery is how often a log hears from a long step.
const logEvery = 10 * time.Second

func (s *step) Advance(bytes int64) {
	done, periods := s.done.Add(bytes), int64(time.Since(s.began)/logEvery)
	if s.bar != nil {
		s.bar.SetCurrent(done)
		return
	}
	if s.display.quiet || s.total <= 0 {
		return
	}
	lastLogged := s.logged.Swap(periods)
	if lastLogged < periods {
		s.display.line(fmt.Sprintf("%s: %s of %s", s.name, progress.Size(done), progress.Size(s.total)))
	}
}

func (s *step) End() {
	if s.bar != nil {
		s.bar.Abort(true)
	}
	s.display.Detail(fmt.Sprintf("%s took %.2f s", s.name, time.Since(s.began).Seconds()))
}

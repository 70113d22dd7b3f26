package bench

import (
	"fmt"
	"math"
	"strings"

	"nodewheel/internal/progress"
)

func (b *bench) table(title string, header ...string) {
	fmt.Fprintf(b.out, "\n%s\n\n", title)
	b.row(header...)
	fmt.Fprintln(b.out, strings.Repeat("|---", len(header))+"|")
}

func (b *bench) row(cells ...string) { fmt.Fprintf(b.out, "| %s |\n", strings.Join(cells, " | ")) }

// took spells a time, with its spread if it is a median.
func took(s sample) string {
	text := fmt.Sprintf("%.2f s", s.seconds)
	switch {
	case s.seconds == 0:
		return ""
	case s.seconds < 0.3:
		text = fmt.Sprintf("%.1f ms", s.seconds*1000)
	}
	if s.spread > 0 {
		text += fmt.Sprintf(" ±%.0f%%", math.Ceil(100*s.spread/s.seconds))
	}
	return text
}

func size(bytes float64) string {
	if bytes == 0 {
		return ""
	}
	return progress.Size(int64(bytes))
}

func (b *bench) printContenders(a app, all []contender) {
	b.table(a.name, "", "works", "build", "peak memory", "executable", "wheel", "first run",
		"first run, Node unpacked", "later runs", "agent turn")
	for _, c := range all {
		var executable float64
		if c.build.seconds > 0 && c.name != thinRelease {
			executable = sizeOf(c.command[0])
		}
		b.row(c.name, c.works, took(c.build), size(c.build.largest), size(executable), size(c.wheel),
			took(c.first), took(c.second), took(c.later), took(c.turn))
	}
}

// Package progress lets a package tell its caller how long work is going, without printing.
package progress

import (
	"context"
	"fmt"
	"strings"
)

// A Reporter shows progress. Its methods are called from many goroutines.
type Reporter interface {
	// Start begins a step. total is its size in bytes, or 0 when that is unknown.
	Start(name string, total int64) Step
	// Detail records a line that only a verbose run shows.
	Detail(line string)
	// Output records a line that a program of the project's has printed, which a log or a verbose run shows.
	Output(line string)
}

// A Step is one piece of long work.
type Step interface {
	Advance(bytes int64)
	End()
}

type key struct{}

// With returns a context whose steps go to r.
func With(ctx context.Context, r Reporter) context.Context { return context.WithValue(ctx, key{}, r) }

// Start begins a step on the context's reporter, if it has one. The caller must end it.
func Start(ctx context.Context, name string, total int64) Step {
	if r, ok := ctx.Value(key{}).(Reporter); ok {
		return r.Start(name, total)
	}
	return unseen{}
}

// Detailf records a line that only a verbose run shows.
func Detailf(ctx context.Context, format string, args ...any) {
	if r, ok := ctx.Value(key{}).(Reporter); ok {
		r.Detail(fmt.Sprintf(format, args...))
	}
}

// Output records a line that a program of the project's has printed.
func Output(ctx context.Context, line string) {
	if r, ok := ctx.Value(key{}).(Reporter); ok {
		r.Output(line)
	}
}

// Size spells a number of bytes in decimal units, as package indexes do.
func Size(bytes int64) string {
	n := float64(bytes)
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1f GB", n/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1f MB", n/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1f kB", n/1e3)
	}
	return fmt.Sprintf("%d B", bytes)
}

// Count spells a number of things, as "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// List sets items below a message, one on a line. It names only the first few of many.
func List(items []string) string {
	const most = 20
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	return "\n  " + strings.Join(items, "\n  ")
}

type unseen struct{}

func (unseen) Advance(int64) {}
func (unseen) End()          {}

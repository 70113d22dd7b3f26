package closure_test

import (
	"os"
	"testing"

	"nodewheel/exe/closure"
)

// BenchmarkWalk walks the installed app in $NODEWHEEL_BENCH_APP, such as a copy of testdata/harness.
func BenchmarkWalk(b *testing.B) {
	dir := os.Getenv("NODEWHEEL_BENCH_APP")
	if dir == "" {
		b.Skip("NODEWHEEL_BENCH_APP names no installed app")
	}
	c := openCache(b)
	app := closure.App{Dir: dir, Exclude: []string{"**/*.map", "**/*.d.{ts,mts,cts}"}}
	b.ReportAllocs()
	for b.Loop() {
		_, err := closureOf(b, c, app, linuxX64)
		must(b, err)
	}
}

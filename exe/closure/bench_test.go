package closure_test

import (
	"flag"
	"testing"

	"nodewheel/exe/closure"
)

var benchApp = flag.String("app", "", "the installed app that BenchmarkWalk walks, such as a copy of testdata/harness")

func BenchmarkWalk(b *testing.B) {
	dir := *benchApp
	if dir == "" {
		b.Skip("-app names no installed app")
	}
	c := openCache(b)
	app := closure.App{Dir: dir, Exclude: []string{"**/*.map", "**/*.d.{ts,mts,cts}"}}
	b.ReportAllocs()
	for b.Loop() {
		_, err := closureOf(b, c, app, linuxX64)
		must(b, err)
	}
}

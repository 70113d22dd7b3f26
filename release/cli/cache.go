package cli

import (
	"context"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"nodewheel/exe/launcher"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
)

var cacheCommand = command{
	name:    "cache",
	usage:   "[show|clean]",
	summary: "show or clean the build cache and the unpacked apps",
	about: `Shows the build cache, and the apps that executables have unpacked for this user. clean empties
both, but for apps that are running or were unpacked with NODEWHEEL_UNPACK_ONLY.`,
	examples: []string{"cache", "cache clean"},
	setup:    func(*pflag.FlagSet) action { return runCache },
}

type unpackedApp struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func runCache(_ context.Context, s *session, args []string) error {
	clean := slices.Equal(args, []string{"clean"})
	if !clean && len(args) > 0 && !slices.Equal(args, []string{"show"}) {
		return usagef("cache takes `show` or `clean`, not `%s`", shellLine(args...))
	}
	dir, err := cache.Dir()
	if err != nil {
		return err
	}
	if clean {
		if err := cache.Clean(dir); err != nil {
			return err
		}
		for _, base := range launcher.Bases() {
			launcher.RemoveIdle(base)
		}
	}
	report := struct {
		Dir      string        `json:"dir"`
		Shelves  []cache.Shelf `json:"shelves"`
		Unpacked []unpackedApp `json:"unpacked"`
	}{dir, cache.Usage(dir), []unpackedApp{}}
	rows := [][]string{{"build cache", "entries", "size", dir}}
	for _, shelf := range report.Shelves {
		rows = append(rows, []string{"  " + string(shelf.Kind), strconv.Itoa(shelf.Entries), progress.Size(shelf.Bytes), ""})
	}
	for _, base := range launcher.Bases() {
		for _, tree := range launcher.Trees(base) {
			app := unpackedApp{tree, cache.DiskUse(tree)}
			report.Unpacked = append(report.Unpacked, app)
			rows = append(rows, []string{"unpacked app", "", progress.Size(app.Bytes), tree})
		}
	}
	return s.result(report, table(rows...)...)
}

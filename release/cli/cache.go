package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"nodewheel/exe/launcher"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
)

func (s *session) cacheCommand() *cobra.Command {
	show := func(*cobra.Command, []string) error { return s.cache(false) }
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "show or clean the build cache and the unpacked apps",
		Long: `Shows the build cache, and the apps that executables have unpacked for this
user. "cache clean" empties both. It keeps the apps that are running, and those
that were unpacked with NODEWHEEL_UNPACK_ONLY.`,
		Example: examples("cache", "cache clean"),
		RunE:    show,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "show", Short: "show what is kept, and its size", RunE: show},
		&cobra.Command{Use: "clean", Short: "remove what is not in use", RunE: func(*cobra.Command, []string) error {
			return s.cache(true)
		}},
	)
	return cmd
}

type unpackedApp struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func (s *session) cache(clean bool) error {
	dir, err := cache.Dir()
	if err != nil {
		return err
	}
	if clean {
		if err := cache.Clean(dir); err != nil {
			return err
		}
		launcher.RemoveIdle()
	}
	report := struct {
		Dir      string        `json:"dir"`
		Shelves  []cache.Shelf `json:"shelves"`
		Unpacked []unpackedApp `json:"unpacked"`
	}{dir, cache.Usage(dir), []unpackedApp{}}
	shelves := [][]string{{"", "entries", "size"}}
	for _, shelf := range report.Shelves {
		shelves = append(shelves, []string{"  " + string(shelf.Kind), strconv.Itoa(shelf.Entries), progress.Size(shelf.Bytes)})
	}
	lines := append([]string{"build cache: " + dir}, table(shelves...)...)
	var apps [][]string
	for _, tree := range launcher.Unpacked() {
		app := unpackedApp{Path: tree, Bytes: cache.DiskUse(tree)}
		report.Unpacked = append(report.Unpacked, app)
		apps = append(apps, []string{"  " + progress.Size(app.Bytes), tree})
	}
	if len(apps) > 0 {
		lines = append(append(lines, "unpacked apps (each size counts Node, which they share):"), table(apps...)...)
	}
	return s.result(report, lines...)
}

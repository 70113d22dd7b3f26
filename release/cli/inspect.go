package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"nodewheel/internal/progress"
	"nodewheel/release/inspect"
	"nodewheel/wheel/audit"
	"nodewheel/wheel/metadata"
)

func (s *session) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect EXE|WHEEL",
		Short: "show what is inside an executable or wheel, and what is large",
		Long: `Shows the target, the Node version, the packages by size, each native binary
with what it needs, the binary that set the tag, and the exclude patterns that
would save most. It runs nothing.`,
		Example: examples("inspect dist-exe/acme-linux-x64", "inspect --all dist-python/acme-*-macosx_14_0_arm64.whl"),
		Args:    takes(1, "one executable or wheel"),
	}
	all := cmd.Flags().Bool("all", false, "list every package, file and binary, not only the first few")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := inspect.File(cmd.Context(), s.path(args[0]))
		if err != nil {
			return err
		}
		return s.result(report, inspection{report, *all}.lines()...)
	}
	return cmd
}

// An inspection lays a report out for people.
type inspection struct {
	*inspect.Report
	all bool
}

func (i inspection) lines() []string {
	lines := table(i.facts()...)
	section := func(heading []string, rows [][]string) {
		const few = 15
		if len(rows) == 0 {
			return
		}
		hidden := max(0, len(rows)-few)
		if i.all {
			hidden = 0
		}
		rows = slices.Insert(rows[:len(rows)-hidden], 0, heading)
		lines = slices.Concat(lines, []string{""}, table(rows...))
		if hidden > 0 {
			lines = append(lines, fmt.Sprintf("and %d more; --all lists them", hidden))
		}
	}
	if i.Wheel != nil {
		section([]string{"packed", "unpacked", "file"}, mapRows(i.Wheel.Files, func(f audit.File) []string {
			return []string{progress.Size(int64(f.Packed)), progress.Size(int64(f.Bytes)), f.Path}
		}))
	}
	for _, e := range i.Executables {
		section([]string{"packed", "unpacked", "files", "package"},
			mapRows(e.Packages, func(p inspect.Package) []string {
				return sizeRow(p.Size, strings.TrimSpace(cmp.Or(p.Name, p.Path)+" "+p.Version))
			}))
		heading := []string{"saves", "unpacked", "files", "app.exclude, if the app never reads them"}
		section(heading, mapRows(e.Excludes, func(x inspect.Exclude) []string {
			return sizeRow(x.Size, fmt.Sprintf("%q (%s)", x.Pattern, x.What))
		}))
	}
	section([]string{"native binary"}, mapRows(i.Binaries, describeBinary))
	section([]string{"would stop a release"}, mapRows(i.Errors, func(text string) []string {
		return []string{"- " + text}
	}))
	return lines
}

func (i inspection) facts() (rows [][]string) {
	add := func(label, format string, args ...any) {
		rows = append(rows, []string{label, fmt.Sprintf(format, args...)})
	}
	add("file", "%s (%s)", shown(i.Path), progress.Size(i.Bytes))
	if i.Wheel != nil {
		w := i.Wheel
		add("project", "%s %s", w.Project, w.Version)
		add("tag", "%s", w.Tag)
		if len(w.Requires) > 0 {
			add("requires", "%s", strings.Join(w.Requires, ", "))
		}
		if w.Provenance != nil {
			add("built from", "%s", describeOrigin(w.Provenance.Commit, w.Provenance.Clean))
			add("traced", "%s", describeTrace(w.Provenance))
		}
	}
	for _, e := range i.Executables {
		if i.Wheel == nil {
			add("built from", "%s", describeOrigin(e.Commit, e.Clean))
		}
		add("target", "%s", e.Target)
		if e.Thin {
			add("layout", "thin: plain files in %s, and no Node", e.Path)
		} else if e.Node == "" {
			add("Node", "none, since the app is native programs alone")
		} else {
			add("Node", "%s (%s packed, %s unpacked)", e.Node, progress.Size(e.NodeSize.Packed), progress.Size(e.NodeSize.Bytes))
		}
		add("commands", "%s", strings.Join(e.Commands, ", "))
		add("unpacks to", "%s in %d files, from %s",
			progress.Size(e.Total.Bytes), e.Total.Files, progress.Count(len(e.Packages), "package"))
	}
	if i.Lowest == nil {
		return rows
	}
	if len(i.Executables) == 0 {
		add("platform", "%s", i.Platform)
	}
	add("lowest tag", "%s", i.Lowest.Tag)
	raised := i.Lowest.Raised()
	if raised != "" {
		add("set by", "%s", raised)
	} else if i.Lowest.SetBy != "" {
		add("set by", "%s, which needs %s", i.Lowest.SetBy, i.Lowest.Need)
	}
	return rows
}

func describeOrigin(commit string, clean bool) string {
	switch {
	case commit == "":
		return "a folder outside git"
	case !clean:
		return fmt.Sprintf("commit %.12s, with uncommitted changes", commit)
	}
	return fmt.Sprintf("commit %.12s", commit)
}

func describeTrace(p *metadata.Provenance) string {
	switch {
	case p.Traced:
		return "yes: all of it comes from a fresh checkout of that commit"
	case p.Untraced == "":
		return "not recorded"
	case len(p.Ignored) > 0:
		return "no: " + p.Untraced + " (" + strings.Join(p.Ignored, ", ") + ")"
	}
	return "no: " + p.Untraced
}

// describeBinary takes several lines, since paths in node_modules are too long for columns.
func describeBinary(b inspect.Binary) []string {
	rows := [][]string{{"  is", b.What + ", " + progress.Size(b.Bytes)}}
	if b.NodeABI != 0 {
		rows[0][1] += fmt.Sprintf(", for Node ABI %d", b.NodeABI)
	}
	if b.Need != "" {
		rows = append(rows, []string{"  needs", b.Need + ": " + cmp.Or(b.LowestTag, "no tag allows it")})
	}
	if len(b.Libraries) > 0 {
		rows = append(rows, []string{"  links to", strings.Join(b.Libraries, " ")})
	}
	return []string{b.Path + "\n" + strings.Join(table(rows...), "\n")}
}

func sizeRow(size inspect.Size, name string) []string {
	return []string{"~" + progress.Size(size.Packed), progress.Size(size.Bytes), strconv.Itoa(size.Files), name}
}

func mapRows[T any](items []T, row func(T) []string) (rows [][]string) {
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return rows
}

package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe/launcher"
	"nodewheel/exe/native"
	"nodewheel/internal/testkit/toolbox"
)

// scale builds apps that hold one and ten copies of an app's files. Each copy's bytes differ, so none is stored once.
func (b *bench) scale(source app) {
	b.doing("build ten times the files")
	b.table("Growth", "copies", "files", "build", "nodewheel's memory", "largest process", "unpacking", "launcher's memory")
	for _, copies := range []int{1, 10} {
		a := app{name: fmt.Sprint("times", copies), dir: filepath.Join(b.scratch, fmt.Sprint("times", copies))}
		must(toolbox.WriteFiles(a.dir, map[string]string{
			"package.json":   `{"name": "` + a.name + `", "bin": "main.js", "files": ["copies"]}`,
			"main.js":        "",
			"nodewheel.toml": "publish.size-limit-mb = 1000",
		}))
		files := 0
		must(filepath.WalkDir(source.dir+"/node_modules", func(path string, item fs.DirEntry, err error) error {
			name := item.Name()
			isExcluded := strings.HasSuffix(name, ".map") || strings.Contains(name, ".d.") // as the harness's config has it
			if err != nil || !item.Type().IsRegular() || isExcluded {
				return err
			}
			data := get(os.ReadFile(path))
			for i := 0; i < copies && !native.Sniff(data); i++ {
				name := fmt.Sprint("copies/", i, strings.ReplaceAll(path[len(source.dir):], "node_modules", "modules"))
				must(toolbox.WriteFiles(a.dir, map[string][]byte{name: fmt.Appendf(data, "\n%d", i)}))
				files++
			}
			return nil
		}))
		built := b.median(func() sample { return b.unseen(a) })
		ours := &contender{command: []string{b.executable(a)}, unpackEnv: launcher.UnpackDirEnv}
		first := b.median(func() sample { return b.firstRun(ours, false) })
		// Without Node, whose memory would hide the launcher's.
		alone := b.run(b.scratch, append([]string{launcher.UnpackOnlyEnv + "=1"}, b.start(ours, a.name+"-unpacked")...)...)
		b.row(fmt.Sprint(copies), fmt.Sprint(files), took(built), size(built.own), size(built.largest), took(first), size(alone.own))
	}
}

package github

import (
	"slices"

	"nodewheel/ci"
)

// A tag's run can read only the caches of the default branch and its own, and GitHub drops a cache that is unused for
// seven days. So a workflow on the default branch writes the cache of Node's packed frames, and keeps it in use.

const framesDir = "${{ runner.temp }}/frames"

func (w writer) cacheStep(uses action) step {
	return step{ID: "cache", Uses: uses, With: ci.Map("path", framesDir, "key", w.CacheKey)}
}

func (w writer) keepFrames() workflow {
	fill := slices.Concat(w.start(checkout), []step{
		{Name: "Compress Node", Run: `nodewheel ci frames --fill "$RUNNER_TEMP/frames"`},
	})
	for i := range fill {
		fill[i].If = "steps.cache.outputs.cache-hit != 'true'"
	}
	on := ci.Map(
		"push", ci.Map("branches", []string{"**"}, "paths", []string{w.file("frames")}),
		// On Mondays and Thursdays, so that the cache never lies unused for seven days.
		"schedule", []pairs{{"cron": w.cron("1,4")}},
		"workflow_dispatch", pairs{},
	)
	return w.workflow("frames", on, ci.Map("frames", job{
		If:     "github.event_name != 'push' || github.ref_name == github.event.repository.default_branch",
		RunsOn: linuxRunner, Timeout: 30, Steps: append([]step{w.cacheStep(cacheAction)}, fill...),
	}))
}

// fetchFrames turns the cache into an artifact. A cache is unpacked with absolute paths, so a forged one could replace
// any file on its runner. That must not be the runner that builds.
func (w writer) fetchFrames() job {
	restore, handOver := w.cacheStep(restoreAction), w.upload("frames", framesDir, forThisRun)
	restore.If, handOver.If = onTag, "steps.cache.outputs.cache-hit == 'true'"
	handOver.With = append(handOver.With, ci.Map("compression-level", 0)...)
	return job{If: wanted, RunsOn: linuxRunner, Timeout: 15, Steps: []step{restore, handOver}}
}

func (w writer) loadFrames() []step {
	if w.CacheKey == "" {
		return nil
	}
	download := w.downloadAny("frames", framesDir)
	download.With = append(download.With, ci.Map("merge-multiple", true)...)
	return []step{download, {Name: "Check and use the compressed Node", Run: ci.LoadFrames}}
}

package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodewheel/internal/testkit/cleanenv"
)

// A sample is one run of a command, or the median of several.
type sample struct {
	seconds float64
	spread  float64 // of a median: half the distance between the quartiles of seconds
	largest float64 // peak bytes of the largest process
	own     float64 // peak bytes of the command's own process, on Linux and in long runs
	output  string
}

// fatal carries a failed step up to Run, so that the steps read as a recipe.
type fatal struct{ error }

func must(err error) {
	if err != nil {
		panic(fatal{err})
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// shutOut starts the names of the variables that would have nodewheel act on a real CI job or index, move its files, or
// slow a peer that is written in Python.
var shutOut = regexp.MustCompile(`^(GITHUB_|ACTIONS_|GITLAB_|CI_|TWINE_|NODEWHEEL_|SOURCE_DATE_EPOCH=|PYTHONDONTWRITEBYTECODE=)`)

func environ() []string {
	return append(slices.DeleteFunc(os.Environ(), shutOut.MatchString), cleanenv.Git...)
}

// try runs a command. Leading NAME=value words set its environment.
func try(ctx context.Context, dir string, words ...string) (s sample, err error) {
	first := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	cmd := exec.CommandContext(ctx, words[first], words[first+1:]...)
	var output strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, slices.Concat(environ(), words[:first]), &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return s, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for running := true; running; {
		select {
		case err = <-ended:
			running = false
		case <-time.After(100 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if match := highWater.FindSubmatch(status); match != nil {
				s.own = 1024 * get(strconv.ParseFloat(string(match[1]), 64))
			}
		}
	}
	s.seconds, s.output = time.Since(began).Seconds(), output.String()
	s.largest = peakMemory(cmd.ProcessState)
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, s.output)
	}
	return s, err
}

// medians takes n samples of each step in turn, so that a slow spell weighs on all alike.
func medians(n int, steps ...func() sample) []sample {
	taken := make([][]sample, len(steps))
	for range n {
		for i, step := range steps {
			taken[i] = append(taken[i], step())
		}
	}
	result := make([]sample, len(steps))
	for i, samples := range taken {
		sorted := func(field func(sample) float64) (values []float64) {
			for _, s := range samples {
				values = append(values, field(s))
			}
			slices.Sort(values)
			return values
		}
		middle := func(values []float64) float64 { return (values[(n-1)/2] + values[n/2]) / 2 }
		seconds := sorted(func(s sample) float64 { return s.seconds })
		result[i] = sample{
			seconds: middle(seconds),
			spread:  (seconds[n-1-n/4] - seconds[n/4]) / 2,
			largest: middle(sorted(func(s sample) float64 { return s.largest })),
			own:     middle(sorted(func(s sample) float64 { return s.own })),
		}
	}
	return result
}

func sizeOf(path string) float64 { return float64(get(os.Stat(path)).Size()) }

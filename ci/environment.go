package ci

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// An Environment is the CI job that this process runs in. Outside CI it is the zero value, which reports nothing.
type Environment struct {
	GitHub, GitLab bool
	Tag            string // the tag that started the run, or ""

	outputFile, summaryFile string
}

// Detect reads the job's variables.
func Detect(getenv func(string) string) Environment {
	e := Environment{
		GitHub:      getenv("GITHUB_ACTIONS") == "true",
		GitLab:      getenv("GITLAB_CI") == "true",
		Tag:         getenv("CI_COMMIT_TAG"),
		outputFile:  getenv("GITHUB_OUTPUT"),
		summaryFile: getenv("GITHUB_STEP_SUMMARY"),
	}
	if tag, found := strings.CutPrefix(getenv("GITHUB_REF"), "refs/tags/"); found {
		e.Tag = tag
	} else if getenv("GITHUB_REF_TYPE") == "tag" {
		e.Tag = getenv("GITHUB_REF_NAME")
	}
	return e
}

// WriteOutputs sets the step's outputs. Each is one line: a version, a tag or compact JSON.
func (e Environment) WriteOutputs(outputs map[string]string) error {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		fmt.Fprintf(&text, "%s=%s\n", name, outputs[name])
	}
	return appendTo(e.outputFile, text.String())
}

// WriteSummary adds a table to the run's page. The title and the cells are plain text.
func (e Environment) WriteSummary(title string, header []string, rows [][]string) error {
	var text strings.Builder
	fmt.Fprintf(&text, "### %s\n\n", markdownText(title))
	for i, row := range append([][]string{header}, rows...) {
		for _, cell := range row {
			fmt.Fprintf(&text, "| %s ", markdownText(cell))
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(header)) + "|\n")
		}
	}
	return appendTo(e.summaryFile, text.String()+"\n")
}

var markdownMark = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$!@:]")

func markdownText(text string) string {
	return markdownMark.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

// A Level is the weight of an annotation.
type Level string

// The levels that nodewheel uses.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// Annotation is the line to print, with its newline, to show a message on the run's page. It is "" outside GitHub.
func (e Environment) Annotation(level Level, message string) string {
	if !e.GitHub {
		return ""
	}
	escaped := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(message)
	return fmt.Sprintf("::%s title=nodewheel::%s\n", level, escaped)
}

func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("reporting to the CI job: %w", err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
